#pragma once

#include "base/notice.hpp"
#include "http/client.hpp"
#include "resolve/request.hpp"

namespace wg {

constexpr std::string_view official_torch_index = "https://download.pytorch.org/whl";

/// Where packages come from, with the channels of the torch index told from ordinary indexes. No URL has a login.
struct Layout {
    struct Index {
        std::string url;
        bool is_channel = false;
        bool is_main = false;
    };

    std::vector<Index> indexes;
    Strings find_links;
    /// Empty if it is switched off.
    std::string torch_index;
    /// The channels that ask for a build.
    std::vector<ChannelRequest> requested_channels;
};

/// `torch_index` is as the user set it: empty, `none` or a URL. Hands each login to `http`.
Layout make_layout(const IndexOptions& options, const std::string& torch_index, HttpClient& http, Notices& notices);

/// A path as a `file:` URL; any other URL as it is.
std::string as_url(const std::string& location);
/// The stack of a channel's URL, as in `…/whl/cu118`, `…/whl/cu118/torch/` or `…/whl/cu118/torch_stable.html`.
std::optional<Stack> channel_of(std::string_view url);

}  // namespace wg
