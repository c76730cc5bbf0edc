#include "index/index_catalog.hpp"

#include "base/url.hpp"
#include "packaging/filename.hpp"

namespace wg {

IndexCatalog::IndexCatalog(CatalogOptions options, const PackageFacts& facts, HttpClient& http, Cache& cache,
                           Notices& notices)
    : from_data_(options.from_data),
      read_budget_(*options.read_budget),
      facts_(facts),
      http_(http),
      notices_(notices),
      pages_(http, cache, options.refresh),
      reader_(http, cache, options.temporary_directory),
      metadata_(http, cache, notices, reader_, options.refresh),
      linkages_(http, cache, reader_, read_budget_),
      layout_(make_layout(options.indexes, options.torch_index, options.mirrors, facts,
                          std::bind_front(&IndexCatalog::lists, this), http, notices)),
      publishers_(layout_.mirrors, facts, pages_, http, cache, notices, options.refresh) {
    for (const VendorIndex& index : layout_.vendor_indexes)
        vendor_sources_.try_emplace(index.name, index, options.channels, facts, pages_, notices);
}

/// For a page that the answer can do without, but may differ by.
void IndexCatalog::note_failure(const Page& page, const std::string& name) {
    if (!page.error() || page.is_unreachable() || http_.options().offline) return;
    notices_.warn(codes::index_failing,
                  fmt::format("{}, and the choice of {} may owe to that", page.error()->what(), name));
}

/// Offline, the URL's form is all there is to go by. A server that fails may be a private one.
bool IndexCatalog::lists(const std::string& url, bool is_flat, const std::string& package) {
    if (from_data_ && url_scheme(url) != "file") return true;
    Page& page = pages_.get({is_flat ? url : fmt::format("{}/{}/", url, package), is_flat ? "" : package, true, false});
    http_.wait_until([&] { return page.ready(); });
    note_failure(page, package);
    if (page.error()) return http_.options().offline;
    return page.listing(package) != nullptr;
}

VendorSource* IndexCatalog::vendor_source(const PackageRule& rule) {
    const auto found = vendor_sources_.find(rule.index);
    return found == vendor_sources_.end() ? nullptr : &found->second;
}

void IndexCatalog::ask(const std::string& name, Lookup& lookup, const std::string& url, SourceKind kind, bool is_flat) {
    if (from_data_ && url_scheme(url) != "file") return;
    const auto holds_it = [&](const VendorIndex& index) {
        return index.is_pattern() ? layout_.stack_of(url).has_value() : url.starts_with(index.url + "/");
    };
    const bool is_vendors = kind != SourceKind::general || stack_in_url(url, facts_) ||
                            std::ranges::any_of(layout_.vendor_indexes, holds_it);
    const std::string address = is_flat ? url : fmt::format("{}/{}/", url, name);
    // A private index that refuses must not be taken to lack the package, or a namesake elsewhere would stand in.
    const bool may_be_private = kind == SourceKind::general && !layout_.stack_of(url) && !contains(address, "/whl/") &&
                                std::ranges::none_of(layout_.vendor_indexes, holds_it);
    Page& page = pages_.get({address, is_flat ? "" : name, is_vendors && !may_be_private, false});
    const bool has_channels = is_vendors || contains(address, "/whl/") || (is_flat && url_scheme(url) != "file");
    const bool only_for_builds = kind == SourceKind::general && !is_flat &&
                                 std::ranges::find(layout_.indexes, url, &Layout::Index::url)->may_be_foreign;
    lookup.questions.push_back({&page, {nullptr, kind, address, has_channels}, is_flat, only_for_builds});
}

void IndexCatalog::ask_index(const std::string& name, Lookup& lookup, const Layout::Index& index) {
    if (index.channel_of.empty()) {
        // On the main index, a name that only a vendor index should have may be anyone's.
        const bool is_namesake = index.is_main && lookup.rule.only_on_index && vendor_source(lookup.rule) != nullptr;
        if (!is_namesake) ask(name, lookup, index.url, SourceKind::general, false);
    } else if (index.is_main || index.channel_of == lookup.rule.index) {
        ask(name, lookup, index.url, SourceKind::channel, false);
    } else if (index.may_be_foreign) {
        // A channel's copies of ordinary packages are stale, but another publisher's builds are not.
        ask(name, lookup, index.url, SourceKind::general, false);
    }
}

IndexCatalog::Lookup& IndexCatalog::lookup(const std::string& name) {
    const auto [slot, is_new] = lookups_.try_emplace(name);
    Lookup& lookup = slot->second;
    if (!is_new) return lookup;
    lookup.rule = facts_.rule(name);
    for (const std::string& url : layout_.find_links) ask(name, lookup, url, SourceKind::general, true);
    for (const Layout::Index& index : layout_.indexes) ask_index(name, lookup, index);
    VendorSource* vendor = vendor_source(lookup.rule);
    if (from_data_) {
        lookup.recalled = known_files_listing(facts_, name, {});
        if (vendor != nullptr) lookup.from_vendor = vendor->recall(name);
        lookup.from_vendor.push_back({&lookup.recalled, SourceKind::known_files, {}, false});
    } else if (vendor != nullptr) {
        vendor->find(name, [this, name, &lookup](Sources sources) {
            lookup.from_vendor = std::move(sources);
            gather(name, lookup);
        });
        return lookup;
    }
    gather(name, lookup);
    return lookup;
}

/// For a package that no ordinary index has. A channel that is the main index lacks other stacks' libraries.
void IndexCatalog::ask_channels(const std::string& name, Lookup& lookup) {
    for (const Layout::Index& index : layout_.indexes) {
        if (index.channel_of.empty()) continue;
        const VendorIndex* vendor = layout_.vendor_index(index.channel_of);
        if (!index.is_main) ask(name, lookup, index.url, SourceKind::channel, false);
        if (index.is_main && vendor != nullptr && !vendor->is_pattern())
            ask(name, lookup, vendor->url, SourceKind::vendor_index, false);
    }
}

/// Settles the lookup, now or once its pages are in.
void IndexCatalog::gather(const std::string& name, Lookup& lookup) {
    for (const Question& question : lookup.questions) {
        if (!question.page->ready()) return question.page->then([this, name, &lookup] { gather(name, lookup); });
    }
    for (Question& question : lookup.questions) {
        if (question.page->error() && !question.only_for_builds) return lookup.settle(question.page->error());
    }
    for (Question& question : lookup.questions) {
        const Listing* listing = question.source.listing =
            question.page->error() ? nullptr : question.page->listing(name);
        if (listing != nullptr && (!question.only_for_builds || has_stack_tag(*listing)))
            lookup.sources.push_back(question.source);
    }
    append(lookup.sources, lookup.from_vendor);
    if (!lookup.sources.empty() || !lookup.rule.index.empty() || std::exchange(lookup.last_resort, true))
        return lookup.settle();
    ask_channels(name, lookup);
    return gather(name, lookup);
}

const Sources& IndexCatalog::sources(const std::string& name) {
    const Lookup& found = lookup(name);
    http_.wait_until([&] { return found.ready(); });
    found.throw_if_failed();
    for (const Question& question : found.questions) {
        note_failure(*question.page, name);
        if (question.is_flat && !question.page->exists())
            notices_.warn(codes::missing_find_links,
                          question.source.url + " does not exist, and is ignored as pip ignores it");
    }
    if (VendorSource* vendor = from_data_ ? nullptr : vendor_source(found.rule)) vendor->report(name, found.sources);
    return found.sources;
}

const DirectFile& IndexCatalog::direct(const std::string& url) {
    if (const auto found = direct_files_.find(url); found != direct_files_.end()) return found->second;
    const std::string bare = http_.take_login(url);
    DirectFile file{RawLink{bare}.link(), {}};
    file.metadata = metadata_.get(file.link);
    // A fragment can name the project's folder inside a repository or an archive.
    if (!fragment_value(url, "subdirectory").empty()) file.metadata = {.certainty = Certainty::unreadable};
    if (!is_archive_name(file.link.filename) || !fragment_value(url, "subdirectory").empty()) file.link.url = bare;
    return direct_files_[url] = std::move(file);
}

const Contents* IndexCatalog::contents(const Link& link) {
    if (!link.is_wheel()) return nullptr;
    if (const auto found = contents_.find(link.url); found != contents_.end()) return &found->second;
    Contents contents = reader_.read(link, false);
    const bool settled = contents.is_settled(facts_.rule(contents.metadata.name));
    // Only a local wheel's libraries are cheap enough to open unasked.
    if (!settled && !contents.libraries.empty() && url_scheme(link.url) == "file") contents = reader_.read(link, true);
    return &(contents_[link.url] = std::move(contents));
}

const Contents* IndexCatalog::look_inside(const Link& link, Depth depth, bool is_asked) {
    if (link.url.empty() || (!is_asked && !read_budget_)) return nullptr;
    auto found = readings_.find({link.url, depth});
    if (found == readings_.end()) {
        Reading reading = reader_.read(link, depth, is_asked ? WheelReader::unlimited : *read_budget_);
        if (!is_asked) *read_budget_ -= std::min(reading.cost, *read_budget_);
        found = readings_.try_emplace({link.url, depth}, std::move(reading.contents)).first;
    }
    return found->second ? &*found->second : nullptr;
}

void IndexCatalog::start_looking_inside(const Link& link) {
    if (link.url.empty() || readings_.contains({link.url, Depth::prefix})) return;
    if (auto known = reader_.recall_or_start_prefix(link)) readings_[{link.url, Depth::prefix}] = std::move(known);
}

Strings IndexCatalog::places(const std::string& name) const {
    Strings urls;
    for (const Layout::Index& index : layout_.indexes) urls.push_back(index.url);
    append(urls, layout_.find_links);
    if (const VendorIndex* vendor = layout_.vendor_index(facts_.rule(name).index)) urls.push_back(vendor->url);
    return urls;
}

}  // namespace wg
