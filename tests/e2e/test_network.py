"""The index client and the cache, against servers that misbehave."""

import base64
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from small_index import SmallIndex, secure_index


@pytest.fixture
def big(index):
    index.add("b", "1.0")
    index.metadata_files = False
    return index.add("a", "1.0", ["b"], files={"a/blob": os.urandom(3 << 20)})


def test_metadata_files_spare_the_wheels(wg, torch_index, v100):
    assert wg.resolve("torchvision", *v100).status == 0
    assert torch_index.fetched(".metadata") and not torch_index.fetched(".whl")


@pytest.mark.parametrize("suffix_ranges", [True, False])
def test_ranges_spare_the_rest_of_a_wheel(wg, index, big, suffix_ranges):
    index.fault = lambda r: not suffix_ranges and "=-" in (r.headers["Range"] or "") and r.send(501)
    assert set(wg.resolve("a").versions) == {"a", "b"}
    assert all(headers["Range"] for _, headers in index.fetched(".whl"))


def test_a_whole_wheel_only_where_ranges_are_ignored(wg, index, big):
    index.ranges = False
    run = wg.resolve("a")
    assert set(run.versions) == {"a", "b"} and "whole-download" in run.codes


def test_the_cache_serves_revalidates_and_works_offline(wg, index):
    index.add("a", "1.0")
    first = wg.resolve("a")
    index.requests.clear()
    assert wg.resolve("a").out == first.out and not index.requests
    index.max_age = 0
    assert wg.resolve("a", "--refresh").out == first.out
    assert [bool(headers["If-None-Match"]) for _, headers in index.fetched("/a/")] == [True]
    index.add("a", "2.0")
    assert wg.resolve("a", "--offline").versions == {"a": "1.0"}
    assert wg.resolve("a").versions == {"a": "2.0"}
    missing = wg.resolve("b", "--offline")
    assert missing.status == 3 and "--offline" in missing.err


def test_a_page_that_comes_again_unchanged_is_not_saved_again(wg, index):
    index.add("a", "1.0")
    index.fault = lambda r: r.path == "/simple/a/" and r.send(200, "".join(map(index.anchor, index.files)))
    first = wg.resolve("a")
    cache = Path(wg("cache", "info", "--json").json["file"])
    saved = cache.stat().st_mtime_ns
    assert wg.resolve("a").out == first.out and len(index.fetched("/a/")) == 2 and cache.stat().st_mtime_ns == saved
    index.add("a", "2.0")
    assert wg.resolve("a").versions == wg.resolve("a", "--offline").versions == {"a": "2.0"}


def test_the_cache_command(wg, index):
    index.add("a", "1.0")
    wg.resolve("a")
    assert wg("cache", "info", "--json").json["pages"] == 1
    assert wg("cache", "prune", "--json").json["removed"] == 0
    assert wg.resolve("a", "--offline").status == 0
    assert wg("cache", "prune", "--days", "0", "--json").json["pages"] == 0
    wg.resolve("a")
    assert wg("cache", "clear").status == 0
    assert wg.resolve("a", "--offline").status == 3


@pytest.mark.parametrize(
    "damage", [lambda b: b"junk" * 999, lambda b: b[:20000], lambda b: b.replace(b".whl", b".wh!")]
)
def test_a_damaged_cache_never_changes_an_answer(wg, torch_index, v100, damage):
    expected = wg.resolve("torchvision", *v100).json["packages"]
    assert expected
    file = next(wg.home.glob(".cache/wheelguard/*.sqlite"))
    file.write_bytes(damage(file.read_bytes()))
    assert wg.resolve("torchvision", *v100).json["packages"] == expected
    assert wg.resolve("torchvision", *v100, "--offline").json["packages"] == expected


def test_an_unusable_cache_or_no_home_is_no_obstacle(wg, index):
    index.add("a", "1.0")
    assert "cache-unusable" in wg.resolve("a", "--cache-dir", "/dev/null/x").codes
    assert wg.resolve("a", env={"HOME": None, "XDG_CACHE_HOME": str(wg.home)}).status == 0


def test_many_processes_share_one_new_cache(wg, torch_index, v100):
    with ThreadPoolExecutor(32) as pool:
        answers = set(pool.map(lambda _: str(wg.resolve("torchvision", *v100).json["packages"]), range(32)))
    assert len(answers) == 1 and "cu111" in answers.pop()


def hang_up(request):
    request.send(200, "<html>", Content_Length=5000)
    request.close_connection = True
    return True


JSON = "application/vnd.pypi.simple.v1+json"
FAULTS = {
    "HTTP 401": lambda r: r.send(401),
    "HTTP 403": lambda r: r.send(403),
    "HTTP 500": lambda r: r.send(500),
    "HTTP 429": lambda r: r.send(429, Retry_After=3600),
    "loop": lambda r: r.send(302, Location=r.path),
    "redirects to file:": lambda r: r.send(302, Location="file:///nowhere"),
    "login page": lambda r: r.send(200, '<html><form><input type="password"></form></html>'),
    "not an index page": lambda r: r.send(200, "Service is down"),
    "middle of a tag": lambda r: r.send(200, '<html><a href="a-1.0.tar.gz">a</a><a href="a-2'),
    "not valid JSON": lambda r: r.send(200, '{"files": [{"filename"', Content_Type=JSON),
    "version '2.0'": lambda r: r.send(200, '{"meta": {"api-version": "2.0"}, "files": []}', Content_Type=JSON),
    "limit of 256 MB": lambda r: r.send(200, "<html>", Content_Length=1 << 30),
    "bytes": hang_up,
    "slow": lambda r: r.rfile.read(1) or True,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_failing_index_is_never_taken_for_one_that_lacks_the_package(wg, index, cause):
    index.add("a", "1.0")
    broken = SmallIndex()
    broken.fault = FAULTS[cause]
    impatience = ["--timeout", "1"] if cause == "slow" else []
    run = wg.resolve("a", "--extra-index-url", f"{broken.url}/simple", "--retries", "0", *impatience)
    broken.close()
    assert (run.status, run.out) == (3, "") and cause in run.err and f"{broken.url}/simple/a/" in run.err, run


@pytest.mark.parametrize("fault", [FAULTS["HTTP 500"], hang_up, lambda r: r.send(429, Retry_After=1)])
def test_a_passing_fault_is_retried(wg, index, fault):
    index.add("a", "1.0")
    index.fault = lambda request: len(index.requests) < 3 and fault(request)
    assert wg.resolve("a").versions == {"a": "1.0"}


def test_broken_files_are_named(wg, index, big):
    big.content = big.content[:-100]
    run = wg.resolve("a")
    assert run.status == 3 and big.name in run.err and "cut short" in run.err
    local = wg.resolve(wg.write(big.name, big.content))
    assert local.status == 2 and big.name in local.err
    index.metadata_files, index.as_json = True, False
    index.fault = lambda request: request.path.endswith(".metadata") and request.send(200, "Name: b\nVersion: 1.0\n")
    assert "does not match the hash" in wg.resolve("b").err


def test_a_mirror_without_the_combined_page_is_asked_by_channel(wg, torch_index, v100):
    torch_index.combined_page = False
    assert wg.resolve("torch==1.9.0", *v100).json["backend"] == "cu111"
    assert not any("rocm" in path for path, _ in torch_index.requests)


def test_the_torch_index_supplies_no_ordinary_package(wg, torch_index, v100):
    torch_index.add("typing-extensions", "99", channel="cu111")
    run = wg.resolve("torch", *v100, "--extra-index-url", f"{torch_index.url}/whl/cu111")
    assert run.versions["typing-extensions"] == "4.7.1"


@pytest.mark.parametrize("how", ["url", "netrc"])
def test_a_login_stays_with_its_server_and_is_never_shown_or_stored(wg, index, how):
    elsewhere = SmallIndex()
    elsewhere.files = [index.add("a", "1.0")]
    expected = "Basic " + base64.b64encode(b"me:s3cr@t").decode()

    def guard(request):
        if request.headers["Authorization"] != expected:
            return request.send(401)
        moved = elsewhere.url.replace("127.0.0.1", "localhost") + request.path
        return "/files/" in request.path and request.send(302, Location=moved)

    index.fault = guard
    if how == "netrc":
        wg.write(".netrc", "machine 127.0.0.1 login me password s3cr@t\n")
    url = index.url.replace("//", "//me:s3cr%40t@" if how == "url" else "//") + "/simple"
    runs = [
        wg("resolve", name, "-i", url, "--format", form) for name in "ab" for form in ("text", "json", "requirements")
    ]
    elsewhere.close()
    assert [run.status for run in runs] == [0, 0, 0, 1, 1, 1]
    assert elsewhere.requests and not any(headers["Authorization"] for _, headers in elsewhere.requests)
    assert not any("s3cr" in run.text for run in runs)
    assert not any(b"s3cr" in file.read_bytes() for file in wg.home.glob(".cache/wheelguard/*"))


def test_certificates_and_trusted_hosts(wg):
    index, cert = secure_index(wg.home)
    index.add("a", "1.0")
    wg.use(index.url)
    refused = wg.resolve("a")
    assert refused.status == 3 and "--cert" in refused.err
    for variables in ({"PIP_CERT": str(cert)}, {"REQUESTS_CA_BUNDLE": str(cert)}, {"PIP_TRUSTED_HOST": "127.0.0.1"}):
        assert wg.resolve("a", "--refresh", env=variables).status == 0
    index.close()


@pytest.mark.parametrize("variable", ["PIP_PROXY", "http_proxy", "HTTP_PROXY"])
def test_a_proxy_is_used(wg, index, variable):
    index.add("a", "1.0")
    flags = ["a", "-i", "http://index.invalid/simple", "--trusted-host", "index.invalid"]
    assert wg.resolve(*flags, env={variable: index.url}).versions == {"a": "1.0"}


def test_local_folders_and_flat_pages(wg, torch_index, v100):
    for file in torch_index.files:
        wg.write(f"wheel house/{file.name}", file.content)
        wg.write(f"simple/{file.project}/{file.name}", file.content)
    page = f"{torch_index.url}/whl/torch_stable.html"
    for flags in (["--no-index", "-f", "wheel house"], ["-i", (wg.home / "simple").as_uri()], ["-f", page]):
        run = wg.resolve("torch==1.9.0", *v100, *flags, "--torch-index-url", "none")
        assert run.versions["torch"] == "1.9.0+cu111", run


def test_going_back_fetches_no_old_release_of_a_bystander(wg, index):
    for number in range(12):
        index.add("bystander", f"1.{number}")
        index.add("b", f"1.{number}")
        index.add("a", f"1.{number}", ["b<1.5", "b!=1.4"])
    assert wg.resolve("bystander", "b", "a").versions == {"bystander": "1.11", "a": "1.11", "b": "1.3"}
    assert len([path for path, _ in index.fetched(".metadata") if "bystander" in path]) == 1


def test_a_wheel_in_doubt_costs_no_request_for_its_older_releases(wg, index, v100):
    for number in range(12):
        index.add("cuda-ops", f"1.{number}", tag="py3-none-manylinux1_x86_64")
    assert wg.resolve("cuda-ops", "--read-budget", "0", *v100).versions == {"cuda-ops": "1.11"}
    assert len(index.fetched(".metadata")) == 1
