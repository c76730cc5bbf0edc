#include "cli/invocation.hpp"

#include "base/digest.hpp"
#include "base/encoding.hpp"
#include "base/secrets.hpp"
#include "config/hook_variables.hpp"

namespace wg {
namespace {

/// Parsing and checking 50,000 rows takes most of a second, so a large file's are cached by its hash.
void add_facts_file(const Setting& file, Cache& cache, Tables& tables) {
    constexpr size_t least_cached_size = 32 << 10;
    const std::string bytes = at_place(file.place, [&] { return read_file(file.value); });
    const bool is_large = bytes.size() >= least_cached_size;
    const std::string key =
        is_large ? fmt::format("metadata:facts {} {}", sha256(bytes), sha256(Tables::layout())) : "";
    if (auto saved = is_large ? cache.get(key) : std::nullopt) return tables.add_rows(std::move(*saved));
    const Value document = at_place(file.value, [&] { return parse_toml(decode_text(bytes)); });
    std::string rows = tables.checked_rows(document, file.value, {});
    // A URL may hold a login.
    if (is_large && !contains(rows, "://")) cache.put(key, rows);
    tables.add_rows(std::move(rows));
}

}  // namespace

Invocation::Invocation(const Arguments& arguments, Variables variables)
    : variables_(without_hook(std::move(variables))),
      settings_(arguments, variables_),
      cache_(cache_directory(settings_, variables_), settings_.text("shared-cache"), notices_),
      finder_({settings_, variables_, facts_, cache_, notices_}),
      client_(finder_.setup, settings_, [this] { return finder_.python_prefix(); }) {
    for (const auto& [name, value] : variables_.all()) {
        if (name.ends_with("_proxy") || name.ends_with("_PROXY")) keep_proxy_secret(value);
    }
    keep_proxy_secret(settings_.text("proxy"));
    if (settings_.flag("refresh") && !settings_.flag("offline")) cache_.doubt();
    for (const auto& [file, tables] : settings_.tables()) facts_.tables.extend(tables, file, {"deny"});
    for (const Setting& file : settings_.all({"facts"})) {
        // `facts --update` is about to make it.
        if (!exists(file.value) && absolute_path(file.value) == absolute_path(settings_.text("update"))) continue;
        add_facts_file(file, cache_, facts_.tables);
    }
}

int Invocation::run(const Arguments& arguments, const Variables& variables,
                    const std::function<int(Invocation&)>& work) {
    for (bool trust_cache = true;; trust_cache = false) {
        Invocation invocation(arguments, variables);
        if (!trust_cache) invocation.cache_.stop_reading();
        try {
            const int status = work(invocation);
            invocation.cache_.commit();
            return status;
        } catch (const Error&) {
            invocation.cache_.commit();
            throw;
        } catch (const CacheIncomplete&) {
            if (!trust_cache) throw environment_error("the cache lost a page while it was being read");
        }
    }
}

}  // namespace wg
