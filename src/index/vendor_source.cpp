#include "index/vendor_source.hpp"

#include <memory>

#include "base/url.hpp"
#include "index/layout.hpp"

namespace wg {
namespace {

/// Whether another source has a later release than any that the vendor index lists.
bool lags_behind(const Sources& sources) {
    std::array<std::optional<Version>, 2> newest;
    for (const Source& source : sources) {
        std::optional<Version>& slot = newest.at(source.kind == SourceKind::vendor_index ? 0 : 1);
        if (!source.listing->releases().empty())
            slot = std::max<std::optional<Version>>(slot, source.listing->releases().back().version);
    }
    return newest[0] < newest[1];
}

}  // namespace

Listing known_files_listing(const PackageFacts& facts, const std::string& name, const std::string& url) {
    const auto is_there = [&](std::string_view channel) {
        return (channel == "default") == url.empty() && (channel != "root" || !is_channel_pattern(url));
    };
    ListingWriter writer(name);
    std::map<std::string, std::string> folders;
    for (const KnownFile& file : facts.known_files(name, is_there)) {
        std::string& folder = folders[file.channel];
        if (folder.empty()) folder = join_url(file.channel == "root" ? url : channel_url(url, file.channel), "");
        writer.add({.target = folder + percent_encode(file.filename), .filename = file.filename});
    }
    return writer.listing();
}

VendorSource::VendorSource(VendorIndex index, Strings channels, const PackageFacts& facts, Pages& pages,
                           Notices& notices)
    : index_(std::move(index)), channels_(std::move(channels)), facts_(facts), pages_(pages), notices_(notices) {}

Page& VendorSource::page(const std::string& folder, const std::string& name) {
    return pages_.get({fmt::format("{}/{}/", folder, name), name, true, true});
}

Sources VendorSource::recall(const std::string& name) {
    const Listing& listing = known_files_[name] = known_files_listing(facts_, name, index_.url);
    return {{&listing, SourceKind::known_files, index_.url, true}};
}

void VendorSource::find(const std::string& name, const std::function<void(Sources)>& then) {
    if (index_.is_pattern()) return fan_out(name, then);
    Page& all = page(index_.url, name);
    all.then([this, &all, name, then] {
        if (all.error()) {
            then(recall(name));
        } else if (const Listing* listing = all.listing(name)) {
            then({{listing, SourceKind::vendor_index, all.url(), true}});
        } else {
            fan_out(name, then);
        }
    });
}

void VendorSource::fan_out(const std::string& name, const std::function<void(Sources)>& then) {
    const auto [slot, is_new] = channel_pages_.try_emplace(name);
    std::vector<Page*>& pages = slot->second;
    if (is_new) {
        for (const std::string& channel : channels_) pages.push_back(&page(channel_url(index_.url, channel), name));
    }
    const auto late = std::ranges::find(pages, false, &Page::ready);
    if (late != pages.end()) return (*late)->then([this, name, then] { fan_out(name, then); });
    Sources sources;
    for (Page* own : pages) {
        if (own->error()) return then(recall(name));
        if (const Listing* listing = own->listing(name))
            sources.push_back({listing, SourceKind::vendor_index, own->url(), true});
    }
    return then(std::move(sources));
}

void VendorSource::report_trouble(const std::string& name, const Page& page, const Sources& sources) {
    const std::string trouble =
        fmt::format("the {} index {} {} ({})", index_.name, index_.url,
                    page.is_unreachable() ? "cannot be reached" : "is slow or failing", page.trouble());
    if (!page.error()) {
        if (!std::exchange(warned_of_stale_, true))
            notices_.warn(codes::stale_page,
                          trouble + ", so its pages are taken from the cache, and may be out of date");
    } else if (!std::exchange(warned_, true)) {
        notices_.warn(
            codes::torch_index_unreachable,
            fmt::format("{}. Its builds are taken only where no other fits; name a mirror {}", trouble,
                        index_.name == index_with_flag ? "with --torch-index-url" : "in its [[indexes]] row"));
    }
    if (!page.is_unreachable() && (page.error() || lags_behind(sources)))
        notices_.note(codes::index_failing, fmt::format("{}, and the choice of {} may owe to that", trouble, name));
}

/// A 403 is how the torch index says that it lacks a page, but also how a server turns a client away for a while.
void VendorSource::report_forbidden(const std::string& name, bool has_any) {
    const Strings known = facts_.known_channels(name);
    Strings barred;
    for (const std::string& channel : channels_) {
        if (has(known, channel) && page(channel_url(index_.url, channel), name).is_forbidden())
            barred.push_back(channel);
    }
    if (barred.empty()) return;
    const std::string fact =
        fmt::format("the {} index {} answered HTTP 403 for {} in {}", index_.name, index_.url, name, in_words(barred));
    if (!has_any && (index_.is_pattern() || page(index_.url, name).is_forbidden()) &&
        (name == index_.framework || facts_.rule(name).role == Role::companion)) {
        notices_.warn(codes::index_failing, fmt::format("{}, and the choice of {} may owe to that", fact, name));
    } else {
        notices_.note(codes::page_forbidden, fact + ", and is taken to lack those builds");
    }
}

void VendorSource::report(const std::string& name, const Sources& sources) {
    std::vector<const Page*> asked;
    if (!index_.is_pattern()) asked.push_back(&page(index_.url, name));
    const bool by_channel = channel_pages_.contains(name);
    if (by_channel) append(asked, channel_pages_[name]);
    for (const Page* one : asked) {
        if (!one->trouble().empty() || one->error()) report_trouble(name, *one, sources);
        if (one->error()) return;
    }
    const bool has_any = std::ranges::count(sources, SourceKind::vendor_index, &Source::kind) > 0;
    if (name == index_.framework && !has_any) {
        notices_.warn(codes::torch_index_empty,
                      fmt::format("the {} index {} has no {}. It should be the parent of cpu/, cu126/ and the like, or "
                                  "have {{channel}} in their place",
                                  index_.name, index_.url, name));
    }
    if (by_channel) report_forbidden(name, has_any);
}

}  // namespace wg
