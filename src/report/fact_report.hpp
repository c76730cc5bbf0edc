#pragma once

#include "audit/fact_review.hpp"

namespace wg {

/// The rows as a file for `--facts`.
std::string facts_toml(const FactReview& review);
Value facts_json(const FactReview& review, const Notices& notices);
/// `table`, a file of data/, with `rows` added.
std::string with_rows(std::string table, const std::vector<Value>& rows);

}  // namespace wg
