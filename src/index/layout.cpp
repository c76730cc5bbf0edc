#include "index/layout.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "identify/publishers.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

std::string without_final_slash(std::string url) {
    while (url.ends_with('/') && !url.ends_with("://")) url.pop_back();
    return url;
}

bool is_loopback(const std::string& host) {
    return host == "localhost" || is_one_of(host, {"::1", "[::1]"}) ||
           (host.starts_with("127.") && Dotted::parse(host));
}

/// As in pip, an index over plain HTTP is left out unless it is trusted.
bool is_acceptable(const std::string& url, const NetworkOptions& network, Notices& notices) {
    const std::string scheme = url_scheme(url);
    if (!is_one_of(scheme, {"http", "https", "file"}) || (scheme != "file" && url_host(url).empty())) {
        throw bad_input(quote(url) + " is not an http, https or file URL");
    }
    if (scheme != "http" || is_loopback(url_host(url)) || network.trusts(url)) return true;
    notices.warn(
        codes::insecure_index,
        fmt::format("{} is ignored, as pip ignores it: use HTTPS, or pass --trusted-host {}", url, url_host(url)));
    return false;
}

bool lies_under(const std::string& url, const std::string& parent) {
    return !parent.empty() && url.starts_with(parent + "/");
}

class LayoutMaker {
public:
    LayoutMaker(const PackageFacts& facts, const ListsPackage& lists, HttpClient& http, Notices& notices)
        : facts_(facts), lists_(lists), http_(http), notices_(notices), rows_(facts.vendor_indexes()) {}

    Layout make(const IndexOptions& options, const std::string& torch_index, const std::vector<Mirror>& mirrors) {
        for (const Mirror& mirror : mirrors) {
            const std::string url = clean(mirror.to);
            if (is_acceptable(url, http_.options(), notices_)) layout_.mirrors.push_back({mirror.from, url});
        }
        if (!torch_index.empty() && torch_index != "none")
            named_mirrors_[std::string(index_with_flag)] = without_final_slash(clean(torch_index));
        for (const Location& location : options.indexes())
            add_index(location, options.index && location.url == options.index->url);
        for (const Location& location : options.find_links) {
            const std::string url = clean(location.url);
            if (!is_acceptable(url, http_.options(), notices_)) continue;
            if (url_scheme(url) != "file") note_channel(url, location, true);
            add_once(layout_.find_links, url);
        }
        for (const Location& location : options.indexes()) note_cpu_page(location);
        for (const Location& location : options.find_links) note_cpu_page(location);
        if (options.no_index) return std::move(layout_);
        for (const VendorIndex& row : rows_) {
            if (torch_index != "none" || row.name != index_with_flag) add_vendor_index(row);
        }
        return std::move(layout_);
    }

private:
    std::string clean(const std::string& location) {
        return replace_all(http_.take_login(as_url(location)), "%7Bchannel%7D", "{channel}");
    }

    void add_index(const Location& location, bool is_main) {
        const std::string url = without_final_slash(clean(location.url));
        if (!is_acceptable(url, http_.options(), notices_) ||
            std::ranges::count(layout_.indexes, url, &Layout::Index::url) > 0)
            return;
        if (url_scheme(url) == "file" && !is_directory(file_url_path(url)) && location.origin == Origin::request)
            throw bad_input(fmt::format("the index {} is neither a URL nor a folder", quote(location.url)));
        const VendorIndex* row = note_channel(url, location, false);
        layout_.indexes.push_back(
            {url, row == nullptr ? "" : row->name, row != nullptr && !is_inside(url, *row), is_main});
    }

    bool is_inside(const std::string& url, const VendorIndex& row) {
        const std::string own = without_final_slash(row.url);
        const std::string& named = named_mirrors_[row.name];
        const auto stack = stack_in_url(url, facts_);
        const bool fits_pattern =
            stack && is_channel_pattern(named) && lies_under(url + "/", channel_url(named, stack->label()));
        return fits_pattern || lies_under(url, own) || lies_under(url, mirrored(own, layout_.mirrors)) ||
               lies_under(url, named);
    }

    /// A URL that ends in a stack is a channel if it lies under a vendor index or its mirror, or lists its framework.
    const VendorIndex* note_channel(const std::string& url, const Location& location, bool is_flat) {
        const auto stack = stack_in_url(url, facts_);
        if (!stack) return nullptr;
        auto row = std::ranges::find_if(rows_, [&](const VendorIndex& other) { return is_inside(url, other); });
        if (row == rows_.end())
            row = std::ranges::find_if(rows_,
                                       [&](const VendorIndex& other) { return lists_(url, is_flat, other.framework); });
        if (row == rows_.end()) return nullptr;
        std::string parent = url.substr(0, url.rfind("/" + stack->label()));
        const std::string track(after_last(parent, '/'));
        const bool is_unstable = has(row->tracks, track);
        if (is_unstable) parent = std::string(before_last(parent, '/'));
        layout_.channels.push_back({without_final_slash(url), *stack, is_unstable, !is_inside(url, *row)});
        if (location.origin == Origin::request) {
            layout_.requested_channels.push_back({*stack, url, row->framework, is_unstable});
            if (is_unstable) tracks_.try_emplace(row->name, track);
        }
        // Whoever names a mirror's channel can reach the mirror, and perhaps not the original.
        if (contains(url, "/whl/") && parent != url) implied_mirrors_.try_emplace(row->name, parent);
        return &*row;
    }

    /// The CPU page of a package that follows no framework asks for that build, as a framework's CPU channel does.
    void note_cpu_page(const Location& location) {
        if (location.origin != Origin::request || !contains(location.url, "cpu")) return;
        for (const std::string& name : facts_.packages_with_sources()) {
            if (facts_.rule(name).stands_alone &&
                Stack::parse(recognise(facts_, name, as_url(location.url)).tag) == Stack())
                layout_.requested_channels.push_back({Stack(), without_login(location.url), name});
        }
    }

    void add_vendor_index(VendorIndex row) {
        const std::string own = row.url = without_final_slash(clean(row.url));
        for (auto* mirrors : {&implied_mirrors_, &named_mirrors_}) {
            if (!(*mirrors)[row.name].empty()) row.url = (*mirrors)[row.name];
        }
        row.url = mirrored(row.url, layout_.mirrors);
        layout_.reaches_publishers |= row.name == index_with_flag && row.url == own;
        const std::string& track = tracks_[row.name];
        if (!track.empty() && !row.is_pattern() && !row.url.ends_with("/" + track)) row.url += "/" + track;
        if (url_scheme(row.url) == "file" && !row.is_pattern() && !is_directory(file_url_path(row.url)))
            throw bad_input(
                fmt::format("the {} index {} is neither a URL nor a folder", row.name, quote(file_url_path(row.url))));
        if (is_acceptable(row.url, http_.options(), notices_)) layout_.vendor_indexes.push_back(std::move(row));
    }

    const PackageFacts& facts_;
    const ListsPackage& lists_;
    HttpClient& http_;
    Notices& notices_;
    std::vector<VendorIndex> rows_;
    /// By the name of the vendor index.
    std::map<std::string, std::string> named_mirrors_;
    std::map<std::string, std::string> implied_mirrors_;
    std::map<std::string, std::string> tracks_;
    Layout layout_;
};

}  // namespace

std::optional<Stack> Layout::stack_of(const std::string& url) const {
    const auto found = std::ranges::find(channels, without_final_slash(without_login(as_url(url))), &Channel::url);
    return found == channels.end() ? std::nullopt : std::optional(found->stack);
}

const VendorIndex* Layout::vendor_index(std::string_view name) const {
    return find_by(vendor_indexes, name, &VendorIndex::name);
}

std::string as_url(const std::string& location) {
    return url_scheme(location).empty() ? file_url(absolute_path(location)) : location;
}

std::optional<Stack> stack_in_url(std::string_view url, const PackageFacts& facts) {
    const Views parts = words(url_path(url), "/");
    const auto stack_at = [&](size_t from_end) {
        const std::string_view part = from_end > parts.size() ? "" : parts[parts.size() - from_end];
        const std::optional<Stack> first = Stack::parse(before(before(part, "_"), "-"));
        // A repository manager has one name for each: `torch-cu126`.
        return first || !contains(part, "torch-") ? first : Stack::parse(after_last(part, '-'));
    };
    const auto is_its_page = [&](const std::string& name) { return parts.back().starts_with(name); };
    const bool is_page = stack_at(2) && (is_one_of(parts.back(), {"simple", "+simple"}) ||
                                         std::ranges::any_of(facts.families(), is_its_page));
    const std::optional<Stack> stack = stack_at(is_page ? 2 : 1);
    // `cuda` or `rocm` alone is just a folder's name.
    const bool is_build =
        stack && (stack->version.size() > 1 || stack->runtime == Runtime::cpu || stack->runtime == Runtime::xpu);
    return is_build ? stack : std::nullopt;
}

Layout make_layout(const IndexOptions& options, const std::string& torch_index, const std::vector<Mirror>& mirrors,
                   const PackageFacts& facts, const ListsPackage& lists, HttpClient& http, Notices& notices) {
    return LayoutMaker(facts, lists, http, notices).make(options, torch_index, mirrors);
}

}  // namespace wg
