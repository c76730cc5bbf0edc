#include "resolve/wish.hpp"

#include "base/url.hpp"
#include "identify/tie.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

std::string tag_of(const Requirement& requirement) {
    return std::string(requirement.named_version().value_or(Version()).local());
}

}  // namespace

std::optional<Stack> stack_asked_by(const InputLine& line) {
    const std::string& url = line.requirement.url;
    const std::string tag = tag_of(line.requirement);
    if (!tag.empty() || !version_of_wheel_url(url) || url.starts_with("file:")) return Stack::find_in(tag);
    return Stack::parse(after_last(before_last(url_path(url), '/'), '/'));
}

Wish wish_for(const std::string& name, std::string_view tag, const Stack& stack, const PackageFacts& facts) {
    if (const auto framework = framework_in_tag(tag, facts)) return {stack, framework->name};
    const std::string framework = facts.rule(name).framework;
    return {stack, framework.empty() ? name : framework};
}

Wishes wishes_of(const std::vector<ChannelRequest>& channels, const std::vector<InputLine>& lines,
                 const PackageFacts& facts) {
    Wishes wishes;
    for (const ChannelRequest& channel : channels) add_once(wishes, Wish{channel.stack, channel.framework});
    for (const InputLine& line : lines) {
        if (const auto stack = stack_asked_by(line))
            add_once(wishes, wish_for(line.requirement.name, tag_of(line.requirement), *stack, facts));
    }
    return wishes;
}

bool is_for_integrated_gpu(const Wish& wish, const Target& target) {
    if (!target.only_integrated()) return false;
    const Gpu& gpu = *target.cards().front().gpu;
    return wish.stack.runtime == gpu.runtime && target.facts().builds.serves(gpu.arch);
}

Wishes wishes_to_keep(Wishes wishes, const Target& target) {
    const std::optional<Stack>& toolkit = target.hosts().front().toolkit;
    const bool card_in_sight = !target.cards().empty() && !target.only_integrated();
    std::erase_if(wishes, [&](const Wish& wish) {
        const Stack& stack = wish.stack;
        const bool toolkit_decides = toolkit && (toolkit->runtime != stack.runtime || stack.version.size() == 0);
        return stack.is_gpu() && (card_in_sight || toolkit_decides || is_for_integrated_gpu(wish, target));
    });
    return wishes;
}

std::vector<Cards> cards_to_serve(const Request& request, const Wishes& wishes, const Target& target) {
    const auto insists = [&](const Wish& wish) { return is_for_integrated_gpu(wish, target); };
    const bool flag_insists = request.accelerator && insists({*request.accelerator, {}});
    if ((request.serve_every_gpu && !target.only_integrated()) || flag_insists || std::ranges::any_of(wishes, insists))
        return {target.cards()};
    return target.service_groups();
}

}  // namespace wg
