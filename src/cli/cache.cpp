#include "base/quoting.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "os/process.hpp"

namespace wg {

int run_cache(Invocation& invocation, const Strings& operands) {
    const Strings actions = {"info", "clear", "prune"};
    const std::string action = operands.empty() ? "info" : join(operands, " ");
    if (!has(actions, action))
        throw bad_input(quote(action) + " is not info, clear or prune", did_you_mean(action, actions));

    Cache& cache = invocation.cache();
    TextPage page = page_for(Stream::out, invocation.variables());
    Value document = Value::object({{"schema", 1}, {"directory", cache.directory()}});
    if (action == "clear") {
        cache.clear();
        page.line({"Cleared the cache."});
    } else if (action == "prune") {
        const int64_t removed =
            cache.prune(seconds_now() + 1 - int64_t{invocation.settings().number("days", 30)} * 24 * 3600);
        page.line({fmt::format("Removed {} entries.", removed)});
        document.set("removed", removed);
    }
    const Cache::Info info = cache.info();
    document.set("file", info.file).set("bytes", info.bytes).set("shared_filesystem", info.shared_filesystem);
    document.set("pages", info.entries.at("page"))
        .set("metadata", info.entries.at("metadata"))
        .set("hosts", info.entries.at("host"));
    page.table({{"file", info.file + (info.shared_filesystem ? " (on a shared file system)" : "")},
                {"size", in_megabytes(info.bytes)},
                {"index pages", std::to_string(info.entries.at("page"))},
                {"metadata", std::to_string(info.entries.at("metadata"))},
                {"host facts", std::to_string(info.entries.at("host"))}});
    print(Stream::out, invocation.settings().flag("json") ? document.to_json() : page.text());
    return 0;
}

}  // namespace wg
