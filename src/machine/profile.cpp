#include "machine/profile.hpp"

#include "base/error.hpp"
#include "base/quoting.hpp"
#include "gpu/arch.hpp"
#include "machine/gpu_names.hpp"
#include "machine/modules.hpp"

namespace wg {
namespace {

constexpr int schema = 1;

Value text_of(const std::optional<Dotted>& number) {
    return number ? Value(number->text()) : Value();
}

/// A newer wheelguard may add keys, so only one that looks like a slip is an error.
void check_keys(const Value& object, const Strings& known, Notices& notices) {
    for (const auto& member : object.members()) {
        const std::string key = lower(member.first);
        if (has(known, member.first)) continue;
        if (nearest(key, known).value_or("date") != "date")
            throw bad_input("unknown key " + quote(member.first), did_you_mean(key, known));
        // JSON has no comments, so people use such keys.
        if (is_one_of(key, {"comment", "note", "description"}) || key.starts_with('_') || key.starts_with("//"))
            continue;
        const auto meant = std::ranges::find_if(known, [&](const std::string& name) {
            return contains(key, name == "gpus" ? "gpu" : name) && name != "os" && object[name].is_null();
        });
        notices.warn(codes::profile_unclear,
                     fmt::format("the profile's key {} is unknown, and is ignored{}", quote(member.first),
                                 meant == known.end() ? "" : ". Did you mean '" + *meant + "'?"));
    }
}

std::string scalar(const Value& profile, std::string_view key) {
    const Value& value = profile[key];
    if (value.is(Value::Kind::number) && contains(value.text(), ".")) {
        throw bad_input(fmt::format("\"{}\" must be in quotes: as a number, 3.10 would read as 3.1", key));
    }
    return std::string(trim(value.is(Value::Kind::number) ? value.text() : value.as_text(key)));
}

std::optional<Dotted> number(const Value& profile, std::string_view key, std::string_view example) {
    const std::string text = scalar(profile, key);
    return text.empty() ? std::nullopt : std::optional(parse_dotted(text, key, example));
}

Gpu read_gpu(const Value& entry, const HardwareFacts& facts) {
    const std::string vendor = lower(scalar(entry, "vendor"));
    const std::string name = scalar(entry, "name");
    const std::string arch = scalar(entry, "arch");
    const auto runtime = runtime_of_vendor(vendor);
    if (!vendor.empty() && !runtime) throw bad_input("unknown vendor " + quote(vendor), "Use nvidia, amd or intel.");
    if (name.empty() && arch.empty()) throw bad_input("a GPU needs a name or an arch");

    std::optional<Gpu> gpu = arch.empty() ? facts.find_gpu(name) : facts.find_architecture(arch);
    // `host --json` writes a null arch for a card that it cannot place.
    const bool stated_unknown = std::ranges::count(entry.members(), "arch", &Value::Member::first) > 0 && arch.empty();
    if (!gpu && runtime && (stated_unknown || (runtime == Runtime::xpu && !arch.empty())))
        gpu = Gpu{*runtime, {}, arch};
    if (!gpu && !arch.empty()) throw bad_input("unknown arch " + quote(arch), "Write it like sm_80 or gfx90a.");
    if (!gpu) gpu = parse_gpu(name, facts);
    if (runtime && gpu->runtime != *runtime) {
        throw bad_input(fmt::format("the vendor is {}, but {} is {}'s", vendor, gpu->arch, vendor_title(gpu->runtime)));
    }
    if (!name.empty()) gpu->name = name;
    return *gpu;
}

/// A name may list several GPUs, as the value of `--gpu` may.
void read_gpus(const Value& written, const HardwareFacts& facts, Host& host) {
    const Value entry = written.is(Value::Kind::string) ? Value::object({{"name", written}}) : written;
    if (!entry.is(Value::Kind::object)) throw bad_input("a GPU must be an object with a name or an arch");
    check_keys(entry, {"vendor", "name", "arch"}, host.notices);
    const Gpu whole = written.is(Value::Kind::string) ? parse_gpu(written.text(), facts) : read_gpu(entry, facts);
    const std::string name = scalar(entry, "name");
    Strings names = split_gpu_names(name);
    const bool has_arch = !scalar(entry, "arch").empty();
    const auto is_unknown = [&](const std::string& part) { return !facts.find_gpu(part); };
    if (const auto part = std::ranges::find_if(names, is_unknown);
        part != names.end() && !has_arch && !whole.arch.empty()) {
        host.notices.warn(codes::profile_unclear, fmt::format("{} in the profile's {} is no known GPU, and is ignored",
                                                              quote(*part), quote(name)));
    }
    std::erase_if(names, is_unknown);
    const auto is_alike = [&](const std::string& part) { return parse_gpu(part, facts).arch == whole.arch; };
    if (names.size() > 1 && has_arch && !std::ranges::all_of(names, is_alike))
        throw bad_input(quote(name) + " names more than one GPU", "Give each its own entry in \"gpus\".");
    if (names.size() == 1 && !has_arch) parse_one_gpu(names.front(), facts);
    if (names.size() < 2 || has_arch) return host.gpus.push_back(whole);
    for (const std::string& part : names) host.gpus.push_back(parse_one_gpu(part, facts));
}

/// Nobody states a driver for a machine without a GPU, but `host --json` does on some login nodes.
void infer_gpu(const Value& profile, const Facts& facts, Host& host) {
    if (!host.gpus.empty() || (!host.driver && !host.rocm) || !profile["sources"].is_null()) return;
    if (!profile["gpus"].is_null()) {
        if (host.driver)
            host.notices.warn(codes::profile_unclear, "the profile has a driver, but its \"gpus\" are none. List them");
    } else if (!read_modules(host.modules, facts).gpu) {
        host.gpus.push_back(host.driver ? Gpu{Runtime::cuda, "an NVIDIA GPU", {}}
                                        : Gpu{Runtime::rocm, "an AMD GPU", {}});
    }
}

void read_platform(const Value& profile, Host& host) {
    Platform& platform = host.platform;
    platform.kernel = scalar(profile, "kernel");
    if (const std::string os = lower(scalar(profile, "os")); !os.empty()) {
        if (!is_one_of(os, {"linux", "windows", "macos"})) {
            throw bad_input("unknown os " + quote(os), "Use linux, windows or macos.");
        }
        platform.os = os == "linux" ? Os::gnu_linux : Os::windows;
        if (os == "macos") platform.os = Os::macos;
    }
    if (!profile["machine"].is_null()) platform.machine = normalize_machine(scalar(profile, "machine"));
    const auto glibc = number(profile, "glibc", "2.28");
    const auto musl = number(profile, "musl", "1.2");
    if (glibc || musl || platform.os != Os::gnu_linux) {
        platform.glibc = platform.os == Os::gnu_linux ? glibc : std::nullopt;
        platform.musl = platform.os == Os::gnu_linux ? musl : std::nullopt;
    }
    platform.macos_version = number(profile, "macos_version", "14.0");

    const std::string text = scalar(profile, "python");
    if (text.empty()) return;
    const auto python = Python::parse(text);
    if (!python) throw bad_input(fmt::format("python is {}, which is not a version such as 3.12", quote(text)));
    host.python = *python;
    const auto full = number(profile, "python_full_version", "3.12.4");
    if (full && python->version.size() == 2 && full->series() == python->version) host.python.version = *full;
}

void read_findings(const Value& profile, Host& host) {
    for (const auto& [arch, settings] : profile["hsa_overrides"].members())
        host.hsa_overrides[arch] = settings.as_strings("hsa_overrides");
    for (const auto& [vendor, problem] : profile["driver_problems"].members()) {
        host.driver_problems[vendor] = problem.as_text("a driver problem");
    }
    for (const auto& [fact, source] : profile["sources"].members()) host.sources[fact] = source.text();
    for (const Value& warning : profile["warnings"].as_array("warnings")) {
        host.notices.add({Code::read(warning["code"].text()), warning["message"].text(),
                          warning["severity"].text() == "note" ? Severity::note : Severity::warning});
    }
}

}  // namespace

Dotted parse_dotted(std::string_view text, std::string_view what, std::string_view example) {
    auto number = Dotted::parse(text);
    if (!number)
        throw bad_input(fmt::format("{} is {}, which is not a version such as {}", what, quote(text), example));
    return *number;
}

Gpu parse_gpu(std::string_view text, const HardwareFacts& facts) {
    if (auto gpu = facts.find_gpu(text)) return *gpu;
    const std::string guess = did_you_mean(replace_all(lower(text), " ", ""), facts.gpu_aliases());
    throw bad_input("unknown GPU " + quote(text),
                    guess + (guess.empty() ? "" : " ") + "Any card can be named by its architecture: sm_86, gfx1100.");
}

std::string_view severity_name(Severity severity) {
    constexpr std::array<std::string_view, 3> names = {"note", "warning", "error"};
    return names.at(static_cast<size_t>(severity));
}

Value notices_to_json(const Notices& notices) {
    Value list = Value::array();
    for (const Notice& notice : notices) {
        list.push(Value::object({{"code", notice.code.text()},
                                 {"severity", severity_name(notice.severity)},
                                 {"message", mask_logins(notice.message)}}));
    }
    return list;
}

Value write_profile(const Host& host) {
    Value gpus = Value::array();
    for (const Gpu& gpu : host.gpus) {
        gpus.push(Value::object({{"vendor", vendor_key(gpu.runtime)},
                                 {"name", Value::text_or_null(gpu.name)},
                                 {"arch", Value::text_or_null(gpu.arch)}}));
    }
    Value profile = Value::object({{"schema", schema},
                                   {"os", os_name(host.platform.os)},
                                   {"machine", host.platform.machine},
                                   {"python", host.python.series()},
                                   {"glibc", text_of(host.platform.glibc)},
                                   {"gpus", std::move(gpus)},
                                   {"driver", text_of(host.driver)},
                                   {"rocm", text_of(host.rocm)},
                                   {"modules", host.modules}});
    const std::initializer_list<Value::Member> optional_facts = {
        {"name", Value::text_or_null(host.name)},
        {"partition", host.is_partition ? Value(true) : Value()},
        {"python_full_version", host.python.version.size() > 2 ? Value(host.python.version.text()) : Value()},
        {"musl", text_of(host.platform.musl)},
        {"macos_version", text_of(host.platform.macos_version)},
        {"kernel", Value::text_or_null(host.platform.kernel)},
        {"cuda_compat", text_of(host.cuda_compat)},
        {"cuda_compat_branches", host.cuda_compat_branches.empty() ? Value() : Value(host.cuda_compat_branches)},
        {"library_path_without_compat",
         host.library_path_without_compat ? Value(*host.library_path_without_compat) : Value()},
        {"processor_lacks", host.processor_lacks.empty() ? Value() : Value(host.processor_lacks)},
        {"wsl", host.wsl ? Value(true) : Value()},
        {"l4t", text_of(host.l4t)},
        {"amdgpu", text_of(host.amdgpu)},
        {"gfx_override", Value::text_or_null(host.gfx_override)},
        {"hsa_overrides", host.hsa_overrides.empty() ? Value() : object_of(host.hsa_overrides)},
        {"toolkit", host.toolkit ? Value(host.toolkit->label()) : Value()},
        {"toolkit_source", Value::text_or_null(host.toolkit_source)},
        {"driver_problems", host.driver_problems.empty() ? Value() : object_of(host.driver_problems)}};
    for (const auto& [key, value] : optional_facts) {
        if (!value.is_null()) profile.set(key, value);
    }
    return std::move(profile.set("sources", object_of(host.sources)).set("warnings", notices_to_json(host.notices)));
}

void read_profile(const Value& profile, const Facts& facts, Host& host) {
    if (!profile.is(Value::Kind::object)) throw bad_input("a profile must be a JSON object");
    static const Strings keys = to_strings(words(
        "schema date name partition os machine python python_full_version glibc musl macos_version kernel gpus driver "
        "cuda_compat cuda_compat_branches library_path_without_compat processor_lacks "
        "driver_problems wsl l4t rocm amdgpu gfx_override hsa_overrides modules toolkit toolkit_source sources "
        "warnings"));
    check_keys(profile, keys, host.notices);
    if (!profile.members().empty() && std::ranges::none_of(keys, [&](const std::string& key) {
            return !is_one_of(key, {"schema", "date", "warnings"}) &&
                   std::ranges::count(profile.members(), key, &Value::Member::first);
        })) {
        throw bad_input("this is not a host profile", "Write one with: wheelguard host --json");
    }
    if (!profile["schema"].is_null() && Dotted::parse(profile["schema"].text()) != Dotted(schema, 0)) {
        throw bad_input(
            fmt::format("its schema is {}, and this wheelguard reads {}", quote(profile["schema"].text()), schema));
    }
    read_platform(profile, host);
    if (!profile["name"].is_null()) host.name = scalar(profile, "name");
    const std::vector<Value>& gpus = profile["gpus"].as_array("gpus");
    for (size_t i = 0; i < gpus.size(); ++i)
        at_place(fmt::format("gpus[{}]", i), [&] { read_gpus(gpus[i], facts.hardware, host); });
    host.modules = profile["modules"].as_strings("modules");
    host.driver = number(profile, "driver", "535.183.01");
    host.cuda_compat = number(profile, "cuda_compat", "550.54.15");
    host.cuda_compat_branches = profile["cuda_compat_branches"].as_strings("cuda_compat_branches");
    if (!profile["library_path_without_compat"].is_null())
        host.library_path_without_compat = scalar(profile, "library_path_without_compat");
    host.is_partition = profile["partition"].is_true();
    host.processor_lacks = profile["processor_lacks"].as_strings("processor_lacks");
    host.wsl = profile["wsl"].is_true();
    host.l4t = number(profile, "l4t", "36.4.3");
    host.rocm = number(profile, "rocm", "6.2.4");
    host.amdgpu = number(profile, "amdgpu", "6.8.5");
    host.gfx_override = parse_gfx(scalar(profile, "gfx_override"));
    if (const std::string toolkit = scalar(profile, "toolkit"); !toolkit.empty()) {
        host.toolkit = Stack::parse(toolkit);
        if (!host.toolkit) throw bad_input("unknown toolkit " + quote(toolkit), "Write it like cu126 or rocm6.2.");
        host.toolkit_source =
            profile["toolkit_source"].is_null() ? host.toolkit->title() : scalar(profile, "toolkit_source");
    }
    read_findings(profile, host);
    infer_gpu(profile, facts, host);
}

}  // namespace wg
