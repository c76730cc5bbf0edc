#pragma once

#include "packaging/listing.hpp"

// The Simple repository API. Both parsers throw on a page that is not one, and resolve links against `url`.
namespace wg {

std::vector<Link> parse_html_page(std::string_view html, const std::string& url);
/// Takes the text to pad it in place.
std::vector<Link> parse_json_page(std::string json, const std::string& url);

/// Throws unless `version`, of the API, is one that can be read.
void check_api_version(std::string_view version);
/// A link to `target`, whose fragment may hold its hash.
Link link_to(std::string_view target, const std::string& base);
/// `digest` in lower case, or nothing if it is no SHA-256.
std::string valid_sha256(std::string_view digest);

}  // namespace wg
