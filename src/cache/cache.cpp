#include "cache/cache.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/secrets.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

// Keeps logins out of the cache's file. An entry whose key has a secret is stored sealed, and so serves only a run that
// has the same secret. Any other entry that has a secret or a login is not stored.

/// A page's links lose their user parts as they are parsed, and a signature that the index gave them is its own affair.
bool has_login(std::string_view key, std::string_view value) {
    return holds_login(key) || (!key.starts_with("page:") && !key.starts_with("links:") && holds_login(value));
}

std::optional<std::string> stored_value(Database& database, const std::string& key) {
    const std::string stored_key = sealed(key);
    std::optional<std::string> value = database.get(stored_key);
    if (value && stored_key != key) return unsealed(std::move(*value));
    return value;
}

void store_value(Database& database, const std::string& key, const std::string& value, int64_t now) {
    const std::string stored_key = sealed(key);
    const auto is_in_value = [&](const std::string& secret) { return contains(value, secret); };
    if (stored_key != key) {
        database.put(stored_key, sealed(value), now);
    } else if (!has_login(before(key, "?"), value) && std::ranges::none_of(secret_values(), is_in_value)) {
        database.put(key, value, now);
    }
}

/// Removes what was stored in the clear: any login that shows by its place, and each secret when it is first met.
/// It leaves a transaction open, as it found one.
void purge_logins(Database& database, int64_t now) {
    const auto mark_of = [](const std::string& secret) { return "purged:" + sealed(secret); };
    Strings secrets = secret_values();
    std::erase_if(secrets, [&](const std::string& secret) { return database.get(mark_of(secret)).has_value(); });
    const bool is_old = database.may_hold_logins();
    if (secrets.empty() && !is_old) return;

    const Strings keys = database.keys_where([&](std::string_view key, std::string_view value) {
        const auto is_in_entry = [&](const std::string& secret) {
            return contains(key, secret) || contains(value, secret);
        };
        // Any query may have come from a variable.
        return (is_old && (contains(after(key, "://"), "?") || has_login(key, value))) ||
               std::ranges::any_of(secrets, is_in_entry);
    });
    for (const std::string& key : keys) database.erase(key);
    for (const std::string& secret : secrets) database.put(mark_of(secret), {}, now);
    database.execute("PRAGMA user_version=2");
    if (keys.empty()) return;
    // The bytes would stay in free pages, and in the log.
    database.finish();
    database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE); BEGIN IMMEDIATE");
}

/// The number is that of the format. A release with another format uses another file, so the two never meet.
constexpr std::string_view file_name = "cache-v1.sqlite";

}  // namespace

Cache::Cache(std::string directory, std::string site_directory, Notices& notices)
    : directory_(std::move(directory)),
      site_directory_(std::move(site_directory)),
      file_(fmt::format("{}/{}", directory_, file_name)),
      notices_(notices) {}

void Cache::report(const Database::Failure& failure) {
    own_.reset();
    has_failed_ = true;
    if (failure.busy) return;  // Another run is saving its own, which is much the same.
    if (failure.damaged) remove_files();
    notices_.note(codes::cache_unusable,
                  fmt::format("the cache in {} {}: {}", directory_,
                              failure.damaged ? "was damaged and starts afresh" : "cannot be used", failure.message));
}

void Cache::remove_files() const {
    for (const char* suffix : {"-wal", "-shm", ""}) ::unlink((file_ + suffix).c_str());
}

Database* Cache::own() {
    if (!std::exchange(own_opened_, true) && !directory_.empty() && exists(file_)) {
        try {
            if (is_on_local_filesystem(directory_) && ::access(directory_.c_str(), W_OK) == 0)
                own_.emplace(file_, Database::Mode::live);
        } catch (const Database::Failure& failure) {
            // A full disk has no room for the log's index, but the file itself can still be read.
            if (failure.damaged) throw;
        }
        if (!own_) own_.emplace(file_, Database::Mode::snapshot);
    }
    return own_ ? &*own_ : nullptr;
}

std::optional<std::string> Cache::get(const std::string& key) {
    if (const auto found = pending_.find(key); found != pending_.end()) return found->second;
    try {
        if (Database* database = reading_ ? own() : nullptr) {
            if (auto value = stored_value(*database, key)) return value;
        }
    } catch (const Database::Failure& failure) {
        report(failure);
    }
    return get_from_site(key);
}

std::optional<std::string> Cache::get_from_site(const std::string& key) {
    if (site_directory_.empty() || !reading_) return std::nullopt;
    try {
        if (!site_) site_.emplace(fmt::format("{}/{}", site_directory_, file_name), Database::Mode::snapshot);
        return stored_value(*site_, key);
    } catch (const Database::Failure& failure) {
        notices_.note(codes::cache_unusable, fmt::format("the site's cache in {} cannot be read: {}",
                                                         std::exchange(site_directory_, {}), failure.message));
        return std::nullopt;
    }
}

/// SQLite's locks cannot be trusted across machines, so there a changed copy replaces the file, and the last one wins.
void Cache::change(const std::function<void(Database&)>& edit) {
    own_.reset();
    own_opened_ = false;
    make_directories(directory_);
    const bool in_place = is_on_local_filesystem(directory_);
    const std::string path = in_place ? file_ : fmt::format("{}.{}.{}.draft", file_, node_name(), ::getpid());
    const Unfinished draft(in_place ? "" : path);
    std::error_code error;
    try {
        if (!in_place && exists(file_) && !copy_whole_file(file_, path)) error.assign(errno, std::generic_category());
        if (!error) {
            Database database(path, in_place ? Database::Mode::live : Database::Mode::draft);
            database.finish();
            database.execute("BEGIN IMMEDIATE");
            edit(database);
            database.finish();
        }
        if (!in_place && !error) std::filesystem::rename(path, file_, error);
        if (error) throw Database::Failure{error.message()};
    } catch (const Database::Failure&) {
        if (!in_place) ::unlink(path.c_str());
        throw;
    }
}

void Cache::commit() {
    const bool has_old_format = own_ && own_->may_hold_logins();
    if (directory_.empty() || (pending_.empty() && erased_.empty() && !has_old_format)) return;
    try {
        change([&, now = seconds_now()](Database& database) {
            purge_logins(database, now);
            for (const std::string& prefix : erased_) database.erase_prefix(sealed(prefix));
            for (const auto& [key, value] : pending_) store_value(database, key, value, now);
        });
        pending_.clear();
        erased_.clear();
    } catch (const Database::Failure& failure) {
        report(failure);
    } catch (const Error& error) {
        report({error.what()});
    }
}

void Cache::commit_early() {
    constexpr size_t least_bytes = 512 << 10;
    if (pending_bytes_ < least_bytes || !reading_ || has_failed_ || directory_.empty()) return;
    pending_bytes_ = 0;
    if (!exists(directory_) || is_on_local_filesystem(directory_)) commit();
}

Cache::Info Cache::info() try {
    if (directory_.empty()) throw environment_error("there is no cache directory", "Set HOME or pass --cache-dir.");
    Info info{file_,
              file_size(file_) + file_size(file_ + "-wal"),
              exists(directory_) && !is_on_local_filesystem(directory_),
              {}};
    Database* database = own();
    for (const char* kind : {"page", "metadata", "host"}) {
        const std::string query = fmt::format(
            "SELECT count(*) FROM entries WHERE key >= CAST('{0}:' AS BLOB) AND key < CAST('{0};' AS BLOB)", kind);
        info.entries[kind] = database == nullptr ? 0 : database->number(query);
    }
    return info;
} catch (const Database::Failure& failure) {
    throw environment_error(fmt::format("cannot read {}: {}", file_, failure.message), "Run: wheelguard cache clear");
}

void Cache::clear() {
    try {
        prune(INT64_MAX);
    } catch (const Error&) {
        remove_files();
        if (exists(file_)) throw;
    }
}

int64_t Cache::prune(int64_t time) try {
    if (directory_.empty() || !exists(file_)) return 0;
    int64_t count = 0;
    change([&](Database& database) {
        // A page's links are written only when it changes, so they stay as long as the page does.
        database.execute(
            fmt::format("DELETE FROM entries WHERE stored < {} AND substr(key, 1, 6) != CAST('links:' AS BLOB)", time));
        count = database.number("SELECT changes()");
        database.execute(
            "DELETE FROM entries WHERE substr(key, 1, 6) = CAST('links:' AS BLOB) AND NOT EXISTS (SELECT 1 FROM "
            "entries "
            "AS pages WHERE pages.key = CAST('page:' || substr(entries.key, 7, instr(entries.key, x'0a') - 7) AS "
            "BLOB))");
        database.finish();
        database.execute("VACUUM");
    });
    for (const std::string& name : list_directory(directory_)) {
        if (name.starts_with(file_name) && name.ends_with(".draft")) remove_tree(directory_ + "/" + name);
    }
    return count;
} catch (const Database::Failure& failure) {
    throw environment_error(fmt::format("cannot change {}: {}", file_, failure.message));
}

}  // namespace wg
