#include "installers/installer_line.hpp"

#include "base/error.hpp"
#include "base/quoting.hpp"
#include "installers/pip/config.hpp"
#include "installers/uv/config.hpp"
#include "os/files.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// Whether the word after an unknown option of `command`, such as `uv pip`, may be its value. It is not if it is
/// plainly a subcommand, a requirement or the program to run.
bool may_be_value(std::string_view word, std::string_view command) {
    if (word.starts_with('-') || is_one_of(command, {"uv run", "uv tool", "uv tool run", "uv tool uvx"})) return false;
    if (command == "pip") return !has(words(pip_subcommands), word);
    if (command == "uv") return !has(words(uv_subcommands), word);
    if (command == "uv pip") return !has(words(uv_pip_subcommands), word);
    const bool has_limit = contains(word, "==") || word.find_first_of("<>[") != std::string_view::npos;
    return !word.ends_with(".whl") && !(has_limit && is_valid_name(leading_name(word)));
}

class LineParser {
public:
    LineParser(Installer installer, const Strings& words)
        : words_(words), subcommand_(installer == Installer::pip ? "pip" : "uv") {
        line_.installer = installer;
    }

    InstallerLine parse() {
        while (next_ < words_.size()) read_word(words_[next_++]);
        if (line_.is_for_project) return std::move(line_);
        if (line_.job.empty()) check_idle_options();
        if (line_.job == "sync") line_.arguments.emplace_back("no-deps", "true");
        if (line_.has_option("help")) line_.job.clear();
        // pip's own dry run is what --report is used with.
        line_.dry_run = !line_.job.empty() && line_.has_option("dry-run") && !line_.has_option("report");
        if (line_.dry_run) line_.remove_options({"dry-run"});
        return std::move(line_);
    }

private:
    void read_word(const std::string& word) {
        if (line_.runs_program() && (word == "--" || !word.starts_with('-') || word.size() == 1)) {
            read_rest(word == "--" && next_ < words_.size() ? words_[next_] : word);
        } else if (word == "--" && !only_operands_) {
            only_operands_ = true;
            if (line_.is_for_project) line_.pieces.push_back({word, word, {word}});
        } else if (word.size() > 1 && word.starts_with('-') && !only_operands_) {
            word.starts_with("--") ? read_long(word) : read_short(word);
        } else if (!line_.job.empty()) {
            read_operand(word);
        } else {
            read_subcommand(word);
        }
    }

    /// The last word and all after it are the installer's, unread.
    void read_rest(const std::string& value) {
        line_.pieces.push_back(
            {"rest", value, {words_.begin() + static_cast<std::ptrdiff_t>(next_ - 1), words_.end()}});
        next_ = words_.size();
    }

    void read_subcommand(const std::string& word) {
        subcommand_ += " " + word;
        line_.is_for_project = is_one_of(
            subcommand_, {"uv sync", "uv run", "uv add", "uv lock", "uv tool run", "uv tool uvx", "uv tool install"});
        const bool is_guarded =
            line_.is_for_project ||
            is_one_of(subcommand_, {"pip install", "pip download", "pip wheel", "uv pip install", "uv pip sync"});
        if (!is_guarded && !is_one_of(subcommand_, {"uv pip", "uv tool"})) return read_rest({});
        if (is_guarded) line_.job = word;
        if (is_guarded && subcommand_.starts_with("uv tool"))
            line_.job = word == "install" ? "tool install" : "tool run";
        return line_.pieces.push_back({"subcommand", word, {word}});
    }

    [[nodiscard]] std::optional<KnownOption> find_known(std::string_view spelling, bool is_long) const {
        return line_.is_for_project ? find_project_option(spelling, is_long, line_.job)
                                    : find_installer_option(line_.installer, spelling, is_long);
    }

    void read_operand(const std::string& word) {
        const bool is_file = line_.job == "sync" && !line_.is_for_project;
        line_.pieces.push_back({is_file ? "requirement" : "", word, {word}});
        if (is_file) line_.arguments.emplace_back("requirement", word);
    }

    void check_idle_options() const {
        if (line_.own_pieces.empty() ||
            !is_one_of(subcommand_, {"pip lock", "uv pip compile", "uv tool upgrade", "uv export"}))
            return;
        throw bad_input(
            fmt::format("`{}` is not guarded, so {} would have no effect", subcommand_, line_.own_options_in_words()),
            "Use `wheelguard lock`, or give the installer a file from `wheelguard constraints`.");
    }

    void read_long(const std::string& word) {
        const auto known = find_known(before(word, "=").substr(2), true);
        if (!known) return read_unknown(word);
        InstallerLine::Piece piece{known->name, std::string(after(word, "=")), {word}};
        if (known->takes_value && !contains(word, "=")) take_value(piece);
        return add(*known, std::move(piece));
    }

    void read_short(const std::string& word) {
        for (size_t at = 1; at < word.size(); ++at) {
            const auto known = find_known(word.substr(at, 1), false);
            if (!known) return read_unknown("-" + word.substr(at));
            InstallerLine::Piece piece{
                known->name, {}, {"-" + word.substr(at, known->takes_value ? std::string::npos : 1)}};
            if (known->takes_value) piece.value = word.substr(at + (word[at + 1] == '=' ? 2 : 1));
            if (known->takes_value && at + 1 == word.size()) take_value(piece);
            add(*known, std::move(piece));
            if (known->takes_value) break;
        }
    }

    void take_value(InstallerLine::Piece& piece) {
        if (next_ == words_.size()) throw bad_input(piece.words.front() + " needs a value");
        piece.value = piece.words.emplace_back(words_[next_++]);
    }

    /// What may be its value is passed on unread, and so may be a requirement that is not seen.
    void read_unknown(const std::string& word) {
        InstallerLine::Piece& piece = line_.pieces.emplace_back(InstallerLine::Piece{"unknown", {}, {word}});
        if (contains(word, "=") || next_ == words_.size() || !may_be_value(words_[next_], subcommand_)) return;
        piece.value = piece.words.emplace_back(words_[next_++]);
        line_.opaque |= !line_.job.empty();
    }

    void add(const KnownOption& known, InstallerLine::Piece piece) {
        const std::string& name = known.name;
        const std::string value = known.takes_value ? piece.value : "true";
        // pip's --root is where to install. One that holds a machine's /proc or /sys is wheelguard's.
        const bool holds_machine =
            name == "root" && value != "/" && (is_directory(value + "/proc") || is_directory(value + "/sys"));
        const bool our_root = holds_machine || (name == "root" && line_.is_for_project);
        if (known.is_ours || our_root) {
            line_.arguments.emplace_back(name, value);
            line_.own_pieces.push_back(std::move(piece));
            return;
        }
        // Of a project command's options, only these concern more than its installer's model.
        const bool is_shared =
            !line_.is_for_project || is_one_of(name, {"cache-dir", "offline", "python-platform", "trusted-host"});
        if (auto argument = is_shared ? as_own_argument(name, value) : std::nullopt)
            line_.arguments.push_back(std::move(*argument));
        line_.opaque |= hides_requirements(name);
        if (name != "torch-backend" || line_.job.empty() || line_.is_for_project)
            line_.pieces.push_back(std::move(piece));
    }

    const Strings& words_;
    size_t next_ = 0;
    bool only_operands_ = false;
    /// As far as it has been read, with the installer's name.
    std::string subcommand_;
    InstallerLine line_;
};

// The options of each guarded subcommand of pip 26.3 and uv 0.13, hidden ones included; test_installer_options.py
// compares them with the real tools. `=` marks one that takes a value, and `:` its letter or another spelling.
constexpr std::string_view shared_options =
    "requirement=:r:requirements constraint=:c:constraints editable=:e target=:t prefix= index-url=:i:pypi-url "
    "extra-index-url= find-links=:f no-index no-binary= only-binary= no-deps:no-dependencies pre upgrade:U user "
    "dry-run python-version= cache-dir= cert= group= require-hashes no-require-hashes no-build-isolation compile "
    "no-compile keyring-provider= refresh-package= help:h verbose:v quiet:q version:V break-system-packages isolated "
    "force-reinstall:reinstall trusted-host=:allow-insecure-host disable-pip-version-check no-color ";
/// uv's `x86_64-manylinux_2_28` as a wheel's tag.
std::string platform_tag(const std::string& triple) {
    const std::string machine(contains(triple, "-") ? before(triple, "-") : "x86_64");
    if (contains(triple, "manylinux")) return fmt::format("{}_{}", after(triple, "-"), machine);
    if (contains(triple, "windows")) return "win_" + machine;
    if (contains(triple, "musl")) return "musllinux_1_2_" + machine;
    if (triple == "macos") return "macosx_arm64";
    return (contains(triple, "apple") ? "macosx_" : "linux_") + machine;
}

}  // namespace

bool InstallerLine::has_option(std::string_view name) const {
    return std::ranges::find(pieces, name, &Piece::option) != pieces.end();
}

bool InstallerLine::has_any_option(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(pieces, [&](const Piece& piece) { return is_one_of(piece.option, names); });
}

void InstallerLine::remove_options(std::initializer_list<std::string_view> names) {
    std::erase_if(pieces, [&](const Piece& piece) { return is_one_of(piece.option, names); });
}

bool InstallerLine::has_typed(std::string_view name) const {
    return std::ranges::any_of(pieces, [&](const Piece& piece) { return piece.option == name && piece.place.empty(); });
}

std::string InstallerLine::value(std::string_view name) const {
    const Strings all = values(name);
    return all.empty() ? "" : all.back();
}

Strings InstallerLine::values(std::string_view name) const {
    Strings found;
    for (const Piece& piece : pieces) {
        if (piece.option == name) found.push_back(piece.value);
    }
    return found;
}

bool InstallerLine::reads_pipe() const {
    return std::ranges::any_of(pieces, [](const Piece& piece) {
        return is_one_of(piece.option, {"requirement", "constraint"}) &&
               (is_one_of(piece.value, {"-", "/dev/stdin"}) || piece.value.starts_with("/dev/fd/"));
    });
}

Strings InstallerLine::words() const {
    Strings all;
    for (const Piece& piece : pieces) append(all, piece.words);
    return all;
}

std::string InstallerLine::own_options_in_words() const {
    Strings names;
    for (const Piece& piece : own_pieces) add_once(names, "--" + piece.option);
    return in_words(names);
}

Strings InstallerLine::doubts() const {
    const auto names_job = [](const Piece& piece) {
        const auto is_job = [](const std::string& word) {
            return is_one_of(word, {"install", "download", "wheel", "sync", "run", "add", "lock"});
        };
        return std::ranges::any_of(piece.words, is_job);
    };
    const bool is_passed_through = job.empty() && has_option("rest");
    // An option's value may have been taken for a subcommand.
    if (is_passed_through && std::ranges::none_of(pieces, names_job)) return {};
    Strings messages;
    for (const Piece& piece : pieces) {
        if (piece.option != "unknown") continue;
        std::string outcome = piece.value.empty() ? "passes it on" : "takes " + quote(piece.value) + " for its value";
        if (is_passed_through) outcome = "finds no subcommand to guard after it";
        add_once(messages, fmt::format("wheelguard does not know the option {}, and {}",
                                       before(piece.words.front(), "="), outcome));
    }
    return messages;
}

InstallerLine parse_installer_line(Installer installer, const Strings& words) {
    return LineParser(installer, words).parse();
}

std::optional<KnownOption> find_installer_option(Installer installer, std::string_view spelling, bool is_long) {
    Views entries = words(shared_options);
    append(entries, words(installer == Installer::pip ? pip_options : uv_options));
    std::erase_if(entries, [&](std::string_view entry) { return !contains(entry, spelling); });
    std::vector<KnownOption> abbreviated;
    for (const std::string_view entry : entries) {
        const Views spellings = words(entry, "=:");
        KnownOption known{std::string(spellings.front()), contains(entry, "=")};
        if (has(spellings, spelling) && is_long == (spelling.size() > 1)) return known;
        const auto is_abbreviated = [&](std::string_view whole) { return whole.starts_with(spelling); };
        if (is_long && installer == Installer::pip && std::ranges::any_of(spellings, is_abbreviated))
            abbreviated.push_back(known);
    }
    const Option* own = is_long ? find_option(spelling) : nullptr;
    if (own != nullptr && own->group != Option::Group::output)
        return KnownOption{std::string(spelling), own->kind != Option::Kind::flag, true};
    return abbreviated.size() == 1 ? std::optional(abbreviated.front()) : std::nullopt;
}

std::optional<std::pair<std::string, std::string>> as_own_argument(const std::string& name, const std::string& value) {
    if (name == "cache-dir") return {{name, value + "/wheelguard"}};
    if (name == "python-version") {
        const bool packed = !contains(value, ".") && value.size() > 1;
        return {{"python", packed ? value.substr(0, 1) + "." + value.substr(1) : value}};
    }
    if (name == "python-platform") return {{"platform", platform_tag(value)}};
    if (name == "index") return {{"extra-index-url", IndexArgument::parse(value).url}};
    if (name == "default-index") return {{"index-url", IndexArgument::parse(value).url}};
    if (name == "torch-backend") return {{"accelerator", value}};
    if (name == "no-build") return {{"only-binary", ":all:"}};
    if ((name == "prerelease" && value == "allow") || (name == "all-releases" && value == ":all:"))
        return {{"pre", "true"}};
    const bool means_another_thing =
        is_one_of(name, {"python", "upgrade", "upgrade-package", "report", "root", "dest", "exclude-newer", "all"});
    if (find_option(name) == nullptr || means_another_thing) return std::nullopt;
    return {{name, value}};
}

bool hides_requirements(std::string_view name) {
    return is_one_of(name, {"group", "requirements-from-script", "extra", "all-extras", "only-deps"});
}

IndexArgument IndexArgument::parse(std::string_view text) {
    if (!contains(before(text, "/"), "=")) return {{}, std::string(text)};
    return {std::string(before(text, "=")), std::string(after(text, "="))};
}

}  // namespace wg
