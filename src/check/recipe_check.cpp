#include "check/check.hpp"
#include "recipes/recipe.hpp"
#include "recipes/shell_variables.hpp"

namespace wg {
namespace {

Resolution judge_sync(recipe::StepClient& step, const recipe::ProjectSync& sync, const Target& target) {
    const Manifest manifest = load_project(sync.pyproject, step.client.files, step.variables, sync.tool);
    PartList asked;
    for (const Part& part : manifest.offer.parts) {
        // PDM's `-G` names an extra too.
        const bool is_named = std::ranges::count(sync.parts, part.name, &Part::name) > 0;
        if (is_named || (sync.has_all_extras && part.kind == Part::Kind::extra)) asked.push_back(part);
    }
    const PartList selected = at_place(sync.pyproject, [&] { return manifest.offer.select(asked); });
    std::vector<Host> hosts = target.hosts();
    for (Host& host : hosts) use_project_python(step.finder.setup, manifest, host);
    Resolution verdict = judge_project(step.client, step.finder, manifest, selected, step.finder.target(hosts));
    if (!verdict.rejected.empty() && verdict.suggestions.empty())
        verdict.suggestions = {{"For the tables that make the project take builds that run, use: wheelguard init", {}}};
    return verdict;
}

/// The partition if it is known here, or else the GPUs that the script names.
std::vector<Host> hosts_of_job(TargetFinder& finder, const Arguments& job, std::vector<Host> hosts, Notices& notices) {
    for (const std::string_view option : {"partition", "gpu"}) {
        Arguments wishes = job;
        std::erase_if(wishes, [&](const auto& wish) { return wish.first != option; });
        try {
            if (!wishes.empty()) return hosts_with(finder, wishes, {});
        } catch (const Error& error) {
            if (job.size() == 1) {
                notices.warn(
                    codes::unsure,
                    fmt::format("the nodes of the partition {} are not known here. Name them with --host or --gpu",
                                wishes.front().second));
            }
        }
    }
    return hosts;
}

std::vector<RecipeCommand> commands_of(const recipe::Recipe& recipe) {
    std::vector<RecipeCommand> commands;
    for (const auto& way : recipe.ways) {
        std::set<std::string> of_other_ways;
        for (const RecipeCommand& command : commands) of_other_ways.insert(command.place);
        recipe::for_each_step(way.second, [&](const recipe::Step& step, bool is_certain) {
            const bool is_unknown = std::holds_alternative<recipe::Unknown>(step.action);
            if (step.command.empty() && !is_unknown) return;
            if (of_other_ways.contains(step.place)) return;
            RecipeCommand& command = commands.emplace_back(RecipeCommand{step.place});
            for (const std::string& word : step.command) command.words.push_back(recipe::spelled(word));
            command.is_certain = is_certain && !is_unknown && recipe.ways.size() == 1 && command.words == step.command;
        });
    }
    return commands;
}

}  // namespace

CheckResult check_recipe(IndexClient& client, TargetFinder& finder, const std::string& path,
                         const recipe::Recipe& recipe, std::vector<Host> hosts, const CheckTerms& terms) {
    Notices notices;
    if (!names_target(client.setup.settings)) hosts = hosts_of_job(finder, recipe.job, std::move(hosts), notices);
    const recipe::Format format = recipe::format_of(path);
    // A manual leaves it to the reader to take a Python that the project allows.
    const bool is_python_open =
        recipe.is_manual && terms.python.empty() && client.setup.settings.find("python") == nullptr;
    for (const std::string& file : recipe.used_files) {
        if (!is_python_open || !file.ends_with("/pyproject.toml") || !exists(file)) continue;
        for (Host& host : hosts) use_project_python(client.setup, load_manifest(file, client.files), host);
    }
    recipe::RecipeTerms own{Dotted::parse(terms.python), recipe.is_manual || format == recipe::Format::notebook,
                            judge_sync};
    if (!own.python && !terms.is_in_folder && format == recipe::Format::conda &&
        client.setup.settings.find("python") != nullptr)
        own.python = hosts.front().python.version;
    if (terms.wants_advice) {
        own.advise = [&](Inquiry& inquiry, const Target& target, Resolution& refusal) {
            suggest_fix(inquiry, target, terms.wants_repin, refusal);
        };
    }
    recipe::RecipeVerdict verdict = recipe::judge_recipe(client, finder, recipe, std::move(hosts), own);
    verdict.resolution.notices.add(notices);
    return {.subject = path,
            .hosts = std::move(verdict.hosts),
            .resolution = std::move(verdict.resolution),
            .commands = commands_of(recipe),
            .ways = std::move(verdict.ways)};
}

}  // namespace wg
