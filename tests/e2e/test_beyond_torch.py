"""Packages that state their accelerator in a name, an extra, a tag or their dependencies."""

import pytest
from small_index import LINUX, metadata_text

OLD = ["--gpu", "a100", "--driver", "470.57"]
MIDDLE = ["--gpu", "a100", "--driver", "570.1"]
NEW = ["--gpu", "a100", "--driver", "580.95"]


def test_a_name_is_judged_and_its_sibling_suggested(wg, torch_index):
    for name in ("cupy-cuda11x", "cupy-cuda12x", "mxnet-cu110"):
        torch_index.add(name, "1.0", tag=LINUX)
    assert wg.resolve("cupy-cuda12x", *MIDDLE).package("cupy-cuda12x")["fit"] == "native"
    run = wg.resolve("cupy-cuda12x", *OLD)
    assert run.status == 1 and "Ask for cupy-cuda11x instead of cupy-cuda12x." in run.json["suggestions"]
    assert wg.resolve("cupy-cuda12x", "--gpu", "mi250").status == wg("check", "cupy-cuda12x", *OLD).status == 1
    assert wg.resolve("torch", "cupy-cuda12x", *NEW).json["backend"] == "cu128"
    assert wg.resolve("torch", "mxnet-cu110", *NEW).versions["torch"] == "1.9.0+cu111"
    assert wg.resolve("cupy-cuda11x", "cupy-cuda12x", *NEW).status == 1


def test_a_version_can_be_the_only_sign(wg, index):
    for version in ("1.18.0", "1.23.0", "1.27.0"):
        index.add("onnxruntime-gpu", version, tag=LINUX)
    picks = [wg.resolve("onnxruntime-gpu", *flags).versions["onnxruntime-gpu"] for flags in (OLD, MIDDLE, NEW)]
    assert picks == ["1.18.0", "1.23.0", "1.27.0"]


def test_jax(wg, index):
    index.add("jax", "0.1")
    index.add("jax", "0.9", [f'jax-cuda{major}-plugin; extra == "cuda{major}"' for major in (12, 13)])
    for major in (12, 13):
        index.add(f"jax-cuda{major}-plugin", "0.9", tag=LINUX)
    assert "cpu-only-package" in wg.resolve("jax", *MIDDLE).codes
    assert "cpu-only-package" not in wg.resolve("jax[cuda12]", *MIDDLE).codes | wg.resolve("jax", "--gpu", "none").codes
    run = wg.resolve("jax[cuda13]", *MIDDLE)
    assert run.status == 1 and "Ask for jax[cuda12] instead of jax[cuda13]." in run.json["suggestions"]
    assert wg.resolve("jax[cuda13]", "--gpu", "v100", "--driver", "580.95").status == 1


def test_dependencies_alone(wg, index):
    for major, version in [(11, "2.14"), (12, "2.19")]:
        index.add(f"nvidia-cuda-runtime-cu{major}", f"{major}.5.0")
        index.add("tensorflow", version, [f'nvidia-cuda-runtime-cu{major}; extra == "and-cuda"'])
    index.add("tensorflow", "2.10")
    index.add("nvidia-nccl-cu12", "2.20")
    index.add("xgboost", "3.0", ["nvidia-nccl-cu12"])
    assert wg.resolve("tensorflow[and-cuda]", *MIDDLE).versions["tensorflow"] == "2.19"
    assert wg.resolve("tensorflow[and-cuda]", *OLD).versions["tensorflow"] == "2.14"
    assert wg("check", "tensorflow[and-cuda]", *OLD).status == 1
    assert wg.resolve("tensorflow[and-cuda]", "--gpu", "mi250").status == 1
    assert wg.resolve("xgboost", "--gpu", "mi250").status == 0


def test_vllm_is_not_left_behind_by_a_rewritten_torch(wg, torch_index):
    torch_index.add("vllm", "0.20.0", ["torch==2.11.0"], tag=LINUX)
    assert wg.resolve("vllm", *NEW).json["backend"] == "cu130"
    assert wg.resolve("vllm", *MIDDLE).status == 1
    torch_index.add("vllm", "0.20.0+cu129", ["torch==2.11.0"], tag=LINUX)
    assert wg.resolve("vllm", *MIDDLE, "--refresh").versions["vllm"] == "0.20.0+cu129"


@pytest.mark.parametrize("version", ["0.0.36", "9.0"])
def test_a_companion_that_has_become_plain_python_goes_with_any_stack(wg, torch_index, version):
    torch_index.add("xformers", version, ["torch>=2.10"])
    for target in (MIDDLE, NEW, ["--gpu", "none"]):
        package = wg.resolve("xformers", *target).package("xformers")
        assert (package["version"], package["build"], package["fit"]) == (version, None, "any")
    guard = wg("constraints", *MIDDLE).out
    assert f"<={version}" in next(line for line in guard.splitlines() if line.startswith("xformers"))


@pytest.mark.parametrize("torch, abi", [("2.6.0+cu124", "false"), ("2.6.0+cu126", "true")])
def test_compound_tags_follow_torchs_version_stack_and_abi(wg, index, torch, abi):
    index.add_builds("torch", "2.6.0", "cu124", "cu118 cu124 cu126")
    index.add_builds("torch", "2.7.0", "cu126", "cu126")
    for tag in (
        "cu12torch2.6cxx11abiFALSE",
        "cu12torch2.6cxx11abiTRUE",
        "cu11torch2.6cxx11abiFALSE",
        "cu12torch2.5cxx11abiTRUE",
    ):
        index.add("flash-attn", f"2.8+{tag}", ["torch"], tag=LINUX)
    for tag in ("pt26cu124", "pt26cu126", "pt25cu126"):
        index.add("torch-scatter", f"2.1+{tag}", tag=LINUX)
    run = wg.resolve(f"torch=={torch}", "flash-attn", "torch-scatter", *MIDDLE)
    assert (run.versions["flash-attn"], run.versions["torch-scatter"]) == (
        f"2.8+cu12torch2.6cxx11abi{abi}",
        "2.1+pt26" + torch[6:],
    )
    assert wg.resolve("torch", "flash-attn", *MIDDLE).versions["torch"].startswith("2.6.0")
    assert wg("check", "torch==2.6.0+cu124", "flash-attn==2.8+cu12torch2.6cxx11abiTRUE", *MIDDLE).status == 1


def test_a_source_build_is_refused_where_its_kernels_cannot_run(wg, torch_index):
    torch_index.add_source("flash-attn", "2.8", {"PKG-INFO": metadata_text("flash-attn", "2.8", ["torch"], form="2.2")})
    assert wg.resolve("flash-attn", *NEW).package("flash-attn")["fit"] == "unknown"
    assert "starts at sm_80" in wg.resolve("flash-attn", "--gpu", "t4", "--driver", "580.95").json["reason"]
