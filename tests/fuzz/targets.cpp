#include "fuzz/targets.hpp"

#include <zlib.h>

#include "base/bytes.hpp"
#include "base/date.hpp"
#include "base/digest.hpp"
#include "base/encoding.hpp"
#include "base/quoting.hpp"
#include "base/toml_edit.hpp"
#include "base/url.hpp"
#include "base/url_pattern.hpp"
#include "binary/code_search.hpp"
#include "binary/inflate.hpp"
#include "binary/pe_file.hpp"
#include "contents/elf.hpp"
#include "contents/readers.hpp"
#include "contents/wheel_linkage.hpp"
#include "identify/build_files.hpp"
#include "identify/contents.hpp"
#include "identify/publishers.hpp"
#include "identify/python_loading.hpp"
#include "index/archive_metadata.hpp"
#include "index/cutoff.hpp"
#include "index/page_parser.hpp"
#include "init/project_tables.hpp"
#include "installers/installer_line.hpp"
#include "installers/lock_file.hpp"
#include "installers/poetry/range.hpp"
#include "installers/project_files.hpp"
#include "installers/project_input.hpp"
#include "installers/uv/own_environment.hpp"
#include "installers/uv/project_line.hpp"
#include "judge/load_faults.hpp"
#include "machine/modules.hpp"
#include "machine/profile.hpp"
#include "packaging/filename.hpp"
#include "packaging/listing.hpp"
#include "packaging/requirements_file.hpp"
#include "recipes/formats.hpp"
#include "recipes/setup_script.hpp"
#include "recipes/shell.hpp"
#include "source/source_package.hpp"

namespace wg {
namespace {

constexpr std::string_view some_metadata = "Metadata-Version: 2.2\nName: a\nVersion: 1\nRequires-Dist: b\n";

class OneFile final : public InputFiles {
public:
    explicit OneFile(std::string_view text) : text_(text) {}
    std::string read(const std::string& location) override { return std::string(location == "r.txt" ? text_ : "b\n"); }
    bool exists(const std::string& /*path*/) override { return true; }
    bool is_directory(const std::string& path) override { return !contains(path, "whl"); }
    std::string absolute(const std::string& path) override { return "/" + path; }

private:
    std::string_view text_;
};

uint32_t checksum_of(std::string_view content) {
    return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
}

std::string some_zip(const std::string& name, std::string_view content) {
    const auto common = ByteWriter()
                            .write(uint16_t{20})
                            .write(uint64_t{0})
                            .write(checksum_of(content))
                            .count(content.size())
                            .count(content.size())
                            .count(name.size())
                            .take();
    const std::string local = "PK\3\4" + common + name + std::string(content);
    const std::string entry = std::string("PK\1\2\0\0", 6) + common + std::string(14, '\0') + name;
    return local + entry + "PK\5\6" +
           ByteWriter().count(0).count(0x10001).count(entry.size()).count(local.size()).write(uint16_t{0}).take();
}

std::string some_tar() {
    std::string tar(2048, '\0');
    tar.replace(0, 12, "a-1/PKG-INFO")
        .replace(124, 11, fmt::format("{:011o}", some_metadata.size()))
        .replace(148, 9, "        0")
        .replace(257, 5, "ustar");
    unsigned sum = 0;
    for (const char c : tar) sum += static_cast<unsigned char>(c);
    return tar.replace(148, 6, fmt::format("{:06o}", sum)).replace(512, some_metadata.size(), some_metadata);
}

/// One member, with one block that is stored as it is.
std::string some_gzip(std::string_view content) {
    const auto size = static_cast<uint16_t>(content.size());
    return std::string("\x1f\x8b\x08\0\0\0\0\0\0\3\1", 11) +
           ByteWriter().write(size).write(static_cast<uint16_t>(~size)).take() + std::string(content) +
           ByteWriter().write(checksum_of(content)).count(size).take();
}

std::string some_fatbin() {
    const std::string entry = ByteWriter().count(2).count(48).write(uint64_t{0}).take() + std::string(12, '\0') +
                              ByteWriter().count(80).take() + std::string(16, '\0');
    return ByteWriter().count(0xBA55ED50).count(0x100001).write(uint64_t{48}).take() + entry;
}

std::string some_bundle() {
    return "__CLANG_OFFLOAD_BUNDLE__" +
           ByteWriter().write(uint64_t{1}).write(uint64_t{0}).write(uint64_t{0}).write(uint64_t{6}).take() + "gfx90a";
}

std::function<void(std::string_view)> as_archive(const char* filename) {
    return [filename](std::string_view bytes) {
        MemorySource source{std::string(bytes)};
        read_archive_metadata(source, filename);
    };
}

void as_section(std::string_view bytes) {
    MemorySource source{std::string(bytes)};
    Sightings sightings;
    search_for_code(source, 0, bytes.size(), SearchExtent::all, sightings);
    if (sightings.containers.empty() || !sightings.containers.front().sound) throw bad_input("it holds no code");
}

void as_elf(std::string_view bytes) {
    MemorySource file{std::string(bytes)};
    Contents contents;
    contents.libraries = {{"a/liba_cuda12.so", 0, read_elf(file, ElfDepth::everything)}};
    static_cast<void>(Contents::load(contents.save()).build());
    read_imports(file);
}

void as_wheel(std::string_view bytes) {
    MemorySource source{std::string(bytes)};
    for (const Depth depth : {Depth::prefix, Depth::whole}) {
        Contents contents;
        contents.libraries.push_back({"a/liba.so"});
        open_wheel_libraries(source, depth, contents);
    }
}

const Facts& built_in_facts() {
    static const Facts facts;
    return facts;
}

std::string some_dll() {
    ByteWriter headers;
    headers.count(0x40).count(0x4550).count(0x18664).write(uint64_t{0}).count(0).count(128).write(uint16_t{0x20B});
    const std::string imports = ByteWriter().count(2).write(uint64_t{0}).count(0x1000).count(40).take();
    const std::string section =
        std::string(12, '\0') + ByteWriter().count(0x1000).count(64).count(256).take() + std::string(16, '\0');
    const std::string table = std::string(12, '\0') + ByteWriter().count(0x1028).take() + std::string(24, '\0');
    return "MZ" + std::string(58, '\0') + headers.take() + std::string(106, '\0') + imports + section + table +
           std::string("cudart64_12.dll", 16);
}

void as_linkage(std::string_view bytes) {
    MemorySource source{std::string(bytes)};
    const Linkage linkage = Linkage::load(WheelLinkageReader({&built_in_facts(), {"numpy"}}).read(source).save());
    if (!linkage.damage.empty()) throw bad_input(linkage.damage);
    Host host;
    host.platform.glibc = Dotted(2, 41);
    const Pick torch{.name = "torch", .version = Version::parse("2.6.0")};
    find_load_faults({{torch, {.name = "a", .linkage = &linkage}}}, Target({host}, built_in_facts(), false));
}

void as_library_named(const char* path, std::string_view bytes) {
    as_linkage(some_zip(path, bytes));
}

void as_head(std::string_view bytes) {
    const std::optional<ElfHead> head = read_elf_head(bytes);
    if (!head || head->tables != ElfHead::Tables::found) throw bad_input("it shows no symbols");
    SeenLibrary seen("a/liba.so");
    see_head(*head, built_in_facts(), seen);
}

void as_lock(std::string_view text) {
    const LockFile lock{parse_toml(text), "/lock", "lock", {}};
    static_cast<void>(lock.read(marker_environment({}, {Dotted(3, 12)}), lock.offer().parts));
}

void as_manifest(const Value& document) {
    OneFile files("");
    const Manifest manifest = read_manifest(document, "pyproject.toml", files);
    demand_of(manifest, manifest.offer.parts, marker_environment({}, {Dotted(3, 12)}));
}

void as_pyproject(std::string_view text) {
    as_manifest(parse_toml(text));
}

void as_edited_toml(std::string_view text) {
    Value wanted = parse_toml(text);
    set_value_at(wanted, {"tool", "uv", "sources", "a"}, Strings{"x"});
    set_value_at(wanted, {"project", "dependencies"}, Strings{"b", "c"});
    set_value_at(wanted, {"project", "name"}, {});
    edit_toml(text, wanted, {"tool.uv.sources"});
}

using RecipeReader = std::function<void(recipe::Workplace&, recipe::Reading&)>;

/// The file is r.txt.
std::function<void(std::string_view)> as_recipe(RecipeReader read) {
    return [reader = std::move(read)](std::string_view text) {
        OneFile files(text);
        const Variables none;
        recipe::Reading reading{files, built_in_facts(), none, "/nowhere"};
        recipe::Workplace workplace;
        reader(workplace, reading);
    };
}

void read_as_script(recipe::Workplace& workplace, recipe::Reading& reading) {
    recipe::Steps steps;
    recipe::Shell(workplace, reading, steps).run({"r.txt", reading.read("r.txt"), 1});
}

void read_links(const std::function<void(const LinkSink&)>& parse) {
    ListingWriter writer("a");
    parse([&](const RawLink& raw) { writer.add(raw); });
    const Listing listing = writer.listing();
    for (const Listing::Release& release : listing.releases()) static_cast<void>(listing.link(release.first_file));
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
    using Text = std::string_view;
    static const Facts& facts = built_in_facts();
    static const std::vector<FuzzTarget> targets = {
        {"version", "1!2.0.1rc3.post4.dev5+cu118.a", [](Text text) { Version::parse(text); }},
        {"specifier", ">=1.0,!=1.5.*,~=1.2,===1.3",
         [](Text text) { static_cast<void>(SpecifierSet::parse(text).contains(Version::parse("1.3"))); }},
        {"requirement", R"(a[b,c] (>=1,<2); extra == "x" or (os_name != 'nt'))",
         [](Text text) {
             static_cast<void>(Requirement::parse_leniently(text).applies(marker_environment({}, {Dotted(3, 12)})));
         }},
        {"filename", "a_b-1.0+cpu-1x-cp37.cp38-abi3-any.whl", [](Text text) { Filename::parse(text, "a-b"); }},
        {"requirements", "-r b.txt # c\n-f ${X} --pre\na==1 \\\n --hash=sha256:0\n-e ./d[x]\ne @ https://u:p@h/e.whl",
         [](Text text) {
             OneFile files(text);
             Input input;
             read_requirements_file("r.txt", false, {}, files, input);
         }},
        {"metadata", std::string(some_metadata) + "\n[x:y]\nc",
         [](Text text) { Metadata::parse_pkg_info(text).assume_egg_requirements(text); }},
        {"html", R"(<base href=../x/><!-- c --><a data-yanked='&lt;&#x41;' href="a-1.tar.gz#sha256=0">)",
         [](Text text) { read_links([&](const LinkSink& take) { parse_html_page(text, "https://h/a/", take); }); }},
        {"json-page",
         R"({"files": [{"filename": "a-1.tar.gz", "url": "../a%2B", "yanked": "x", "size": 1, "hashes": {}}]})",
         [](Text text) {
             read_links([&](const LinkSink& take) { parse_json_page(std::string(text), "https://h/a/", take); });
         }},
        {"url", "https://u:p@[::1]:8/a/../b%2B?q#egg=x",
         [](Text text) {
             url_origin(resolve_url(text, text) + url_filename(text) + without_login(text) + url_host(text));
         }},
        {"quoting", "'a b' \"c\\\"\" \xC3\xA9\x1b https://u:p@h",
         [](Text text) { shell_split(printable(text) + json_quote(text) + decode_text(text)); }},
        {"zip", some_zip("a-1.dist-info/METADATA", some_metadata), as_archive("a-1-py3-none-any.whl")},
        {"tar", some_tar(), as_archive("a-1.tar")},
        {"gzip", some_gzip("a") + some_gzip(some_metadata), [](Text text) { gunzip(text, 1 << 20); }},
        {"fatbin", some_fatbin(), as_section},
        {"hip-bundle", some_bundle(), as_section},
        {"elf", read_file("/usr/bin/true"), as_elf},
        {"build-files",
         "cuda: str = '12.8'\nNVCC_FLAGS_EXTRA \"code=sm_80\"\nCAFFE2_BUILD_STRINGS\n{\"A\", "
         "R\"P(b)P\"},\nUSE_CUDA:BOOL=ON",
         [](Text text) {
             const std::string copy(text);
             read_build({{"t/version.py", copy}, {"t/CUDAConfig.h", copy}, {"t/macros.h", copy}});
             read_build({{cmake_cache_name, copy}});
         }},
        {"pylock",
         "lock-version='1.0'\n[[packages]]\nname='a'\nmarker='\"x\" in extras'\nwheels=[{path='a-1-py3-none-any.whl'}]",
         as_lock},
        {"uv-lock",
         "version=1\n[[package]]\nname='a'\nversion='1'\nsource={virtual='.'}\ndependencies=[{name='a',extra=['x']}]",
         as_lock},
        {"poetry-lock",
         "[[package]]\nname='a'\nversion='1'\noptional=true\nfiles=[{file='a-1.tar.gz'}]\n[extras]\nx=['a']\n[metadata]"
         "\nlock-version='2.0'",
         as_lock},
        {"pdm-lock",
         "[metadata]\nlock_version='4.5'\ngroups=['x']\ntargets=[{requires_python='>=3'}]\n[[package]]\nname='a'\n"
         "version='1'\ngroups=['x']\nfiles=[{file='a-1.tar.gz'}]",
         as_lock},
        {"uv-project",
         "project={name='a',optional-dependencies.x=['a[x]','b']}\ndependency-groups={g=[{include-group='h'}],h=['b']}"
         "\n"
         "[tool.uv]\nindex=[{name='i',url='d'}]\nsources.b=[{index='i',extra='x'}]\noverride-dependencies=['b<2']",
         as_pyproject},
        {"poetry-project",
         "[tool.poetry]\nextras.x=['a']\ndependencies.a=[{version='^1',optional=true,python='<4',source='i'}]\n"
         "group={g.include-groups=['h'],h.dependencies.b='*'}\nsource=[{name='i',url='d'}]",
         as_pyproject},
        {"pdm-project",
         "project.name='a'\n[tool.pdm]\nsource=[{name='i',include_packages=['*']}]\nresolution.overrides.b='1'\n"
         "dev-dependencies.g=['-e b @ ./b']",
         as_pyproject},
        {"poetry-range", "^0.1 || ~1.2, != 1.2.3 || 2.* || ~=3.1",
         [](Text text) { static_cast<void>(PoetryRange::parse(text).envelope()); }},
        {"script", "# /// script\n# dependencies = ['a']\n#\n# ///\n",
         [](Text text) { as_manifest(script_metadata(text)); }},
        {"conda", "a: &x [b]\ndependencies:\n- c::python=3.9.*\n- pip: *x\n",
         [](Text text) { CondaEnvironment::parse(text); }},
        {"shell",
         "A=(a \"b$1\"); f() { local v=${1//./}; pip install \"${A[@]}\" -r $(dirname $v) ${v:1:2} || return 1; }\n"
         "for i in 1.2; do case $i in 1*) f $i;& *) break;; esac; done; while [[ -z $B && 1 -lt 2 ]]; do shift; done\n"
         "if ! test a; then bash <<E\nconda create -n e python=3.9\nE\nelse . v/bin/activate; ml a; fi | sudo sh -c "
         "`echo a` >f",
         as_recipe(read_as_script)},
        {"dockerfile",
         "ARG V=3.9\nFROM python:$V AS a\nENV A=1 B=\"$A\"\nWORKDIR w\nRUN --mount=target=/t python -m venv /v \\\n && "
         "a\n"
         "FROM a\nSHELL [\"bash\", \"-lc\"]\nCOPY --from=a [\"/v\", \"x\"]\nRUN <<E\nuv pip install a\nE\nRUN "
         "[\"pip\"]",
         as_recipe([](auto& /*workplace*/, auto& reading) { recipe::read_dockerfile("r.txt", {}, reading); })},
        {"apptainer",
         "Bootstrap: docker\nFrom: a:{{ V }}\nStage: s\n%arguments\nV=1\n%files from s\na b\n%post\npip install a",
         as_recipe(
             [](auto& /*workplace*/, auto& reading) { recipe::read_apptainer_definition("r.txt", {}, reading); })},
        {"manual",
         "> ```sh\n> $ conda create -n a pytorch\n> ```\n\n    pip install torch (a\n~~~\ngit clone a; pip install "
         "\\\n .\n~~~",
         as_recipe([](auto& workplace, auto& reading) { recipe::read_manual("r.txt", workplace, reading); })},
        {"notebook",
         R"({"cells": [{"cell_type": "code", "source": ["%env A 1\n", " !{a} -m pip install \\\n", "b"]}]})",
         as_recipe([](auto& workplace, auto& reading) { recipe::read_notebook("r.txt", workplace, reading); })},
        {"setup-script", "\nA = ['a', # b\n]\nsetup(name='c', install_requires=A)",
         [](Text text) { recipe::literal_requirements(std::string(text) + recipe::literal_name(text)); }},
        {"profile",
         R"({"python": "3.7", "gpus": [{"name": "V100", "arch": "sm_70"}, "a100"], "driver": "450.1", "toolkit": "cu110"})",
         [](Text text) {
             Host host;
             read_profile(parse_json(text), facts, host);
         }},
        {"modules", "cudatoolkit/23.9_12.2:a/1-CUDA-12.1-hip6.2:craype-accel-nvidia80:python/3.7",
         [](Text text) { read_modules(to_strings(split(text, ':')), facts); }},
        {"facts", "[[builds]]\npackage='torch'\nversions='>=3'\nbuild='cu140'\nkernels=['sm_90']",
         [](Text text) { Tables().extend(parse_toml(text), "f"); }},
        {"installer-line", "-qU --gpu v100 install -rr.txt --new a==1 --python-version=311 -- b",
         [](Text text) { parse_installer_line(Installer::pip, to_strings(split(text, ' '))); }},
        {"wheel-library", some_zip("a/liba.so", read_file("/usr/bin/true")), as_wheel},
        {"elf-head", read_file("/usr/bin/true").substr(0, 8192), as_head},
        {"elf-linkage", read_file("/usr/bin/true"), [](Text text) { as_library_named("a/liba.so", text); }},
        {"pe-linkage", some_dll(), [](Text text) { as_library_named("a/a.pyd", text); }},
        {"wheel-linkage", some_zip("a/a.pyd", some_dll()), as_linkage},
        {"symbol-set", pack_symbols(symbol_set({"a", "b", "c"})), [](Text text) { unpack_symbols(text); }},
        {"symbol", "_ZN8pybind116detail11type_casterIN2at6TensorEvE4loadEb",
         [](Text text) { static_cast<void>(facts.packages.frameworks().front().has_symbol(text)); }},
        {"python-loading",
         "import a.b, c\ntry:\n  try:\n    from . import _c\n  finally:\n    pass\nexcept E:\n  raise\n",
         [](Text text) {
             Linkage linkage{.libraries = {{"a/_c.so"}}};
             note_python_loading("a", text, linkage);
         }},
        {"toml-edit", "[project] # c\nname='a'\ndependencies=[\n \"a\", # d\n '''b''']\n[[tool.uv.index]]\nx={y.z=1}",
         as_edited_toml},
        {"init-record",
         "tool.by-wheelguard.targets=[{name='n',python='3.9',glibc='2.28',gpus=['a100'],driver='550.1',extra='x',build="
         "'cu126'}]",
         [](Text text) { recorded_targets(parse_toml(text), "pyproject.toml", facts); }},
        {"uv-project-line", "-q run --extra=x --no-group g --gpu v100 -p3.12 python -c 1",
         [](Text text) {
             const auto line = UvProjectLine::of(parse_installer_line(Installer::uv, to_strings(split(text, ' '))), {});

             static_cast<void>(line.sync_words(line.words_with(as_pip_install(line.line, nullptr))));
         }},
        {"moment", "2026-01-02T03:04:05.6+01:00",
         [](Text text) {
             parse_date(text);
             parse_cutoff(text, DateMeans::its_end, 0);
         }},
        {"span", "P1W2DT3H 4 days 5h ago", [](Text text) { parse_cutoff(text, DateMeans::its_start, 0); }},
        {"url-pattern", "https://h/{a,b}/torch-{release}+{stack}.html",
         [](Text text) {
             for (const std::string& url : fill_blanks(text, {{"release", "2.8.0"}, {"stack", "cu128"}}))
                 read_blanks(text, url);
         }},
        {"publisher-url", "https://h/whl/torch-2.8.0%2Bcu128/torch_scatter-2.1.2%2Bpt28cu128-cp311-none-any.whl",
         [](Text text) { contradicts(text, recognise(facts.packages, "torch-scatter", text), facts.packages); }},
        {"empty-page", "<html><title>Links for a</title><h1>Links for a</h1><!-- c --></html>",
         [](Text text) { require_empty_index(text, "a"); }},
        {"source-archive", some_zip("a-1/setup.py", "import torch\nCUDAExtension('a', ['a.cu'])"),
         [](Text text) {
             MemorySource source{std::string(text)};
             read_source_archive(source, "a-1.zip");
         }},
        {"build-script", "[build-system]\nrequires=['torch>=2','ninja']\n# import torch CUDAExtension project(a CUDA)",
         [](Text text) {
             SourceTree tree;
             tree.add_name(text);
             for (const Text name : build_script_names) tree.scripts[std::string(name)] = text;
             tree = SourceTree::load(tree.save());
             describe_source("a", "1", &tree, Runtime::cuda, facts, {});
         }},
        {"lz4", std::string("\x21xy\2\0\xF0\0", 7) + std::string(15, 'z'), [](Text text) { lz4_head(text, 24); }},
    };
    return targets;
}

bool accepts(const FuzzTarget& target, std::string_view input) try {
    target.parse(input);
    return true;
} catch (const Error&) {
    return false;
}

}  // namespace wg
