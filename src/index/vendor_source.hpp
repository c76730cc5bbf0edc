#pragma once

#include "facts/package_facts.hpp"
#include "index/pages.hpp"
#include "resolve/catalog.hpp"

namespace wg {

/// The files of one vendor index. It is optional: where it cannot be reached, the known files in data/ stand in.
class VendorSource {
public:
    /// `channels` are those to ask one by one, on a mirror that has no page for all of them.
    VendorSource(VendorIndex index, Strings channels, const PackageFacts& facts, Pages& pages, Notices& notices);

    /// Does not wait, and never fails.
    void find(const std::string& name, const std::function<void(Sources)>& then);
    /// The known files, with no request.
    Sources recall(const std::string& name);
    /// Gives the warnings that `find` held back, once the package is really needed.
    void report(const std::string& name, const Sources& sources);

private:
    void fan_out(const std::string& name, const std::function<void(Sources)>& then);
    void report_trouble(const std::string& name, const Page& page, const Sources& sources);
    void report_forbidden(const std::string& name, bool has_any);
    Page& page(const std::string& folder, const std::string& name);

    VendorIndex index_;
    Strings channels_;
    const PackageFacts& facts_;
    Pages& pages_;
    Notices& notices_;
    /// By package, for those that were asked for channel by channel.
    std::map<std::string, std::vector<Page*>> channel_pages_;
    bool warned_of_stale_ = false;
    bool warned_ = false;
    std::map<std::string, Listing> known_files_;
};

/// What data/ knows the vendor index at `url` to hold of one package; with no `url`, the default index.
Listing known_files_listing(const PackageFacts& facts, const std::string& name, const std::string& url);

}  // namespace wg
