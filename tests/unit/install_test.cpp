#include <doctest/doctest.h>

#include "guard/downloads.hpp"
#include "guard/step.hpp"

namespace wg {
namespace {

InputLine input_line(const std::string& text, const std::string& place = {}) {
    InputLine line;
    line.requirement = Requirement::parse(text);
    line.text = text;
    line.place = place;
    return line;
}

Guard guard_of(const std::string& constraint, const std::string& filename = {}) {
    Guard guard;
    if (!constraint.empty()) guard.constraints = {constraint};
    if (!filename.empty()) guard.links.push_back({.filename = filename, .url = "https://files.test/" + filename});
    return guard;
}

Plan guarded() {
    Plan plan;
    plan.guard = guard_of("torch==2.8.0+cu126");
    return plan;
}

Plan building(bool bars_install = false) {
    Plan plan = guarded();
    plan.build_guard = guard_of("torch==2.8.0", "torch.whl");
    plan.build_guard_bars_install = bars_install;
    return plan;
}

Plan rewriting() {
    Plan plan;
    plan.rewrites = {{"torch==2.8.0+cpu", "torch==2.8.0+cu126"}};
    plan.extra_requirements = {"torchvision"};
    plan.presets.index = "https://site.test/simple";
    return plan;
}

InstallerLine line_for(Installer installer, const std::string& text) {
    return parse_installer_line(installer, to_strings(words(text)));
}

std::string as_command(const Step& step, const Variables& given = {}) {
    Strings parts;
    for (const auto& [name, value] : step.variables.all()) {
        if (value != given[name]) parts.push_back(fmt::format("{}='{}'", name, value));
    }
    append(parts, step.words);
    return join(parts, " ");
}

TEST_CASE("pip is told a plan in the way that its version understands") {
    struct Row {
        Plan plan;
        std::string pip;
        Variables::Map variables;
        std::string command;
    };
    const std::string plain = "install torch==2.8.0+cpu";
    const std::string held = plain + " --constraint /t/constraints.txt";
    const std::string old = "PIP_BUILD_CONSTRAINT='file:///t/build-constraints.txt' PIP_CONSTRAINT=";
    const std::vector<Row> rows = {
        {{}, "25.3", {}, plain},
        {rewriting(), "25.3", {}, "PIP_INDEX_URL='https://site.test/simple' install torch==2.8.0+cu126 torchvision"},
        {guarded(), "24.0", {}, held},
        {building(), "25.3", {}, held + " --build-constraint /t/build-constraints.txt"},
        {building(), "25.2", {}, old + "'/conf.txt file:///t/build-constraints.txt' " + held},
        {building(), "", {{"PIP_CONSTRAINT", "a b"}}, old + "'a b file:///t/build-constraints.txt' " + held},
        {building(true), "25.2", {}, old + "'/conf.txt file:///t/constraints.txt' " + held},
    };
    for (const Row& row : rows) {
        const Step step = make_step(row.plan, line_for(Installer::pip, plain), Variables(row.variables), "/t",
                                    {Version::try_parse(row.pip), {"/conf.txt"}});
        CHECK(as_command(step, Variables(row.variables)) == row.command);
        CHECK(step.files.empty() != row.plan.needs_files());
    }
}

TEST_CASE("uv is told a plan without losing the files in its variables") {
    struct Row {
        Plan plan;
        std::string typed;
        std::string command;
    };
    const std::vector<Row> rows = {
        {{}, "x", "pip install x"},
        {rewriting(), "torch==2.8.0+cpu",
         "UV_DEFAULT_INDEX='https://site.test/simple' pip install torch==2.8.0+cu126 torchvision"},
        {guarded(), "x", "pip install x --constraint c.txt --constraint /t/constraints.txt"},
        {guarded(), "x -c own.txt", "pip install x -c own.txt --constraint /t/constraints.txt"},
        {building(), "x -c own.txt",
         "pip install x -c own.txt --constraint /t/constraints.txt --build-constraint b.txt "
         "--build-constraint /t/build-constraints.txt --find-links /t/build-constraints.html"},
    };
    const Variables variables(Variables::Map{{"UV_CONSTRAINT", "c.txt"}, {"UV_BUILD_CONSTRAINT", "b.txt"}});
    for (const Row& row : rows) {
        const Step step = make_step(row.plan, line_for(Installer::uv, "pip install " + row.typed), variables, "/t");
        CHECK(as_command(step, variables) == row.command);
        CHECK(step.files.empty() != row.plan.needs_files());
    }
}

TEST_CASE("copies stand in for the user's files, and keep logins only if they are removed afterwards") {
    Plan plan = guarded();
    plan.rewrites = rewriting().rewrites;
    plan.presets.options = {{"--find-links", "https://me:secret@site.test/wheels"}};
    Input input;
    input.options.index = Location{"https://me:secret@own.test/simple"};
    input.lines = {input_line("torch==2.8.0+cpu"), input_line("numpy<2")};
    input.lines.back().is_constraint = true;
    plan.copied_files = input;

    const Step step = make_step(plan, line_for(Installer::pip, "install -r r.txt -c c.txt"), {}, "/t", {});
    CHECK(as_command(step) ==
          "install --requirement /t/requirements.txt --constraint /t/user-constraints.txt --constraint "
          "/t/constraints.txt");
    CHECK(step.files.at("requirements.txt") == "--index-url https://me:secret@own.test/simple\ntorch==2.8.0+cu126\n");
    CHECK(step.files.at("user-constraints.txt") == "numpy<2\n");
    CHECK(step.files.at("constraints.txt") == "torch==2.8.0+cu126\n--find-links https://me:secret@site.test/wheels\n");

    const Step shown = make_step(plan, line_for(Installer::pip, "install --dry-run -r r.txt"), {}, "/t", {});
    CHECK(shown.files.size() == step.files.size());
    for (const auto& file : shown.files) CHECK_FALSE(contains(file.second, "secret"));
}

TEST_CASE("a local copy of a wheel has a build tag that sorts after the original's") {
    CHECK(with_higher_build_tag("a_b-1.0+cu12-py3-none-any.whl") == "a_b-1.0+cu12-0local-py3-none-any.whl");
    CHECK(with_higher_build_tag("a-1.0-12x-py3-none-any.whl") == "a-1.0-12xlocal-py3-none-any.whl");
}

InstallCase installing_torch() {
    InstallCase install;
    install.frameworks = {{"torch"}};
    install.request.lines = {input_line("torch")};
    ResolvedPackage& torch = install.resolution.packages.emplace_back();
    torch.name = "torch";
    torch.version = "2.8.0+cu126";
    torch.link.filename = "torch.whl";
    // Each guard's one constraint says how it was asked for.
    install.resolution_guard = guard_of("resolution");
    install.whole_guard = [](const Request&, const Strings& pinned) {
        return guard_of("whole(" + join(pinned, " ") + ")");
    };
    install.user_files = [] { return Input(); };
    return install;
}

std::string constraints_of(const std::optional<Guard>& guard) {
    return guard ? join(guard->constraints, " ") : "none";
}

void add_source_archive(InstallCase& install) {
    install.resolution.packages.emplace_back().link.filename = "extension-1.0.tar.gz";
}

TEST_CASE("a plan guards the install, and its builds where there may be any") {
    struct Row {
        std::string name;
        std::function<void(InstallCase&)> change;
        std::string guard;
        std::string build_guard;
        bool bars_install = false;
    };
    const auto unseen_beside = [](bool is_foreign) {
        return [is_foreign](InstallCase& install) {
            install.line.opaque = true;
            install.resolution = {};
            install.frameworks = {{"torch", Version::parse("2.1.0+cu118"), is_foreign}};
        };
    };
    const std::vector<Row> rows = {
        {"only wheels", [](InstallCase&) {}, "resolution", "none"},
        {"hashes", [](InstallCase& install) { install.line = line_for(Installer::pip, "install --require-hashes"); },
         "none", "none"},
        {"a source archive", add_source_archive, "resolution", "whole() torch==2.8.0"},
        {"no isolation",
         [](InstallCase& install) {
             add_source_archive(install);
             install.line = line_for(Installer::pip, "install --no-build-isolation");
         },
         "resolution", "none"},
        {"a torch that no index has",
         [](InstallCase& install) {
             add_source_archive(install);
             install.resolution.packages.front().source = SourceKind::installed;
         },
         "resolution", "whole() torch==2.8.0", true},
        {"something unseen", [](InstallCase& install) { install.line.opaque = true; }, "whole()", "whole()"},
        {"something unseen beside our own torch", unseen_beside(false), "whole()", "whole() torch==2.1.0"},
        {"something unseen beside a module's torch", unseen_beside(true), "whole(torch)", "whole()", true},
    };
    for (const Row& row : rows) {
        CAPTURE(row.name);
        InstallCase install = installing_torch();
        row.change(install);
        const Plan plan = make_plan(install);
        CHECK(constraints_of(plan.guard) == row.guard);
        CHECK(constraints_of(plan.build_guard) == row.build_guard);
        CHECK(plan.build_guard_bars_install == row.bars_install);
    }
}

TEST_CASE("a plan copies the user's files only where a rewrite falls into one") {
    for (const std::string place : {"", "r.txt:1"}) {
        InstallCase install = installing_torch();
        install.request.lines = {input_line("torch == 2.8.0+cpu", place), input_line("numpy", "r.txt:2")};
        install.resolution.rewrites = {{"torch==2.8.0+cpu", "torch==2.8.0+cu126", {}, "torch"}};
        const Plan plan = make_plan(install);
        CHECK(plan.rewritten("torch == 2.8.0+cpu") == "torch==2.8.0+cu126");
        CHECK(plan.rewritten("numpy") == "numpy");
        CHECK(plan.copied_files.has_value() == !place.empty());
    }
}

}  // namespace
}  // namespace wg
