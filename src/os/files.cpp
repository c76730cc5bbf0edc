#include "os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "base/encoding.hpp"
#include "os/writing.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_text_file = size_t{256} << 20;

std::optional<struct stat> status_of(const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

/// Every file that this process has read as an input, however it came to, so that no command can write over one.
class ReadFiles {
public:
    void set(const Descriptor& file, bool is_read) {
        struct stat status{};
        if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
        const std::scoped_lock lock(mutex_);
        if (is_read) files_.insert(identity_of(status));
        if (!is_read) files_.erase(identity_of(status));
    }
    bool has(const struct stat& status) {
        const std::scoped_lock lock(mutex_);
        return files_.contains(identity_of(status));
    }

private:
    /// With its time, since the inode of a file that was removed is used again.
    using Identity = std::tuple<dev_t, ino_t, time_t, long>;

    static Identity identity_of(const struct stat& status) {
        return {status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    }

    std::mutex mutex_;
    std::set<Identity> files_;
};

ReadFiles& read_files() {
    static ReadFiles files;
    return files;
}

/// Nothing, with errno set, on failure.
std::optional<std::string> read_to_end(const Descriptor& file) {
    struct stat status{};
    if (!file.is_open() || ::fstat(file.get(), &status) != 0) return std::nullopt;
    std::string content;
    const auto claimed = static_cast<size_t>(status.st_size);
    if (claimed <= largest_text_file) content.reserve(claimed);
    std::array<char, 16384> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    while (std::max(claimed, content.size()) <= largest_text_file) {
        const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
        if (count == 0) return content;
        if (count < 0 && errno != EINTR) return std::nullopt;
        if (count > 0) content.append(buffer.data(), static_cast<size_t>(count));
    }
    errno = EFBIG;
    return std::nullopt;
}

}  // namespace

void Descriptor::reset(int number) {
    if (const int old = std::exchange(number_, number); old >= 0) ::close(old);
}

bool Descriptor::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t written = ::write(number_, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
    }
    return true;
}

std::string system_error() {
    return std::generic_category().message(errno);
}

Error cannot_write(const std::string& path) {
    return environment_error(fmt::format("cannot write {}: {}", path, system_error()));
}

std::optional<std::string> try_read_file(const std::string& path) {
    if (!is_regular_file(path)) return std::nullopt;
    return read_to_end(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

std::string read_file(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    auto content = read_to_end(file);
    if (!content) throw bad_input(fmt::format("cannot read {}: {}", path, system_error()));
    read_files().set(file, true);
    return std::move(*content);
}

std::string read_text_file(const std::string& path) {
    const std::string bytes = read_file(path);
    return at_place(path, [&] { return decode_text(bytes); });
}

Value read_toml_file(const std::string& path) {
    const std::string text = read_text_file(path);
    return at_place(path, [&] { return parse_toml(text); });
}

bool was_read(const std::string& path) {
    const auto status = status_of(path);
    return status && read_files().has(*status);
}

void count_as_read(const std::string& path, bool is_read) {
    read_files().set(Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC)), is_read);
}

bool copy_whole_file(const std::string& from, const std::string& to) {
    const Descriptor source(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!source.is_open() || ::fstat(source.get(), &status) != 0) return false;
    const Descriptor copy(::open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!copy.is_open() || ::fchmod(copy.get(), status.st_mode & 0777) != 0) return false;
    std::string buffer(1 << 20, '\0');
    for (;;) {
        const ssize_t count = ::read(source.get(), buffer.data(), buffer.size());
        if (count <= 0) return count == 0;
        if (!copy.write({buffer.data(), static_cast<size_t>(count)})) return false;
    }
}

void make_directories(const std::string& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error && !is_directory(path))
        throw environment_error(fmt::format("cannot create {}: {}", path, error.message()));
}

void remove_tree(const std::string& path) {
    std::error_code error;
    fs::remove_all(path, error);
    if (error) throw environment_error(fmt::format("cannot remove {}: {}", path, error.message()));
}

bool exists(const std::string& path) {
    return status_of(path).has_value();
}

bool is_regular_file(const std::string& path) {
    const auto status = status_of(path);
    return status && S_ISREG(status->st_mode);
}

bool is_directory(const std::string& path) {
    const auto status = status_of(path);
    return status && S_ISDIR(status->st_mode);
}

bool is_executable(const std::string& path) {
    return ::access(path.c_str(), X_OK) == 0 && !is_directory(path);
}

void demand_readable(const std::string& path) {
    if (::access(path.c_str(), is_directory(path) ? R_OK | X_OK : R_OK) != 0 && errno == EACCES)
        throw environment_error(fmt::format("cannot read {}: {}", path, system_error()));
}

bool is_own_or_roots(const std::string& path) {
    const auto status = status_of(path);
    return status && (status->st_uid == 0 || status->st_uid == ::geteuid() || ::geteuid() == 0);
}

uint64_t file_size(const std::string& path) {
    const auto status = status_of(path);
    return status ? static_cast<uint64_t>(status->st_size) : 0;
}

std::string file_stamp(const std::string& path) {
    const auto status = status_of(path);
    return status ? fmt::format("{}:{}:{}.{}", status->st_ino, status->st_size, status->st_mtim.tv_sec,
                                status->st_mtim.tv_nsec)
                  : "";
}

std::string content_stamp(const std::string& path) {
    const auto status = status_of(path);
    return status ? fmt::format("{}:{}.{}", file_stamp(path), status->st_ctim.tv_sec, status->st_ctim.tv_nsec) : "";
}

std::string absolute_path(const std::string& path) {
    std::error_code error;
    std::string result = fs::absolute(path, error).lexically_normal().string();
    if (result.size() > 1 && result.ends_with('/')) result.pop_back();
    return error ? path : result;
}

std::string real_path(const std::string& path) {
    std::error_code error;
    const fs::path result = fs::canonical(path, error);
    return error ? path : result.string();
}

std::string read_link(const std::string& path) {
    std::error_code error;
    return fs::read_symlink(path, error).string();
}

Strings list_directory(const std::string& path) {
    Strings names;
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
    while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
        if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
    }
    std::ranges::sort(names);
    return names;
}

bool is_on_local_filesystem(const std::string& path) {
    // From linux/magic.h: ext4, XFS, btrfs, tmpfs, overlayfs, F2FS; and ZFS.
    constexpr std::array<uint32_t, 7> local = {0xEF53,     0x58465342, 0x9123683E, 0x01021994,
                                               0x794C7630, 0xF2F52010, 0x2FC12FC1};
    struct statfs info{};
    return ::statfs(path.c_str(), &info) == 0 && has(local, static_cast<uint32_t>(info.f_type));
}

TemporaryDirectory::TemporaryDirectory(const std::string& parent) : path_(parent + "/wheelguard-XXXXXX") {
    const Uninterrupted whole;
    if (::mkdtemp(path_.data()) == nullptr) throw cannot_write("a temporary directory in " + parent);
    unfinished_.emplace(absolute_path(path_));
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    if (unfinished_) fs::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, std::string_view content) const {
    std::string file = path_ + "/" + name;
    make_directories(std::string(before_last(file, '/')));
    // Nobody else can enter the folder, and an installer needs its logins.
    write_own_file(file, PublicText::verbatim(std::string(content)));
    return file;
}

FileSource::FileSource(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_.is_open()) throw bad_input("cannot read it: " + system_error());
    struct stat status{};
    if (::fstat(file_.get(), &status) == 0) size_ = static_cast<uint64_t>(status.st_size);
    read_files().set(file_, true);
}

std::unique_ptr<FileSource> FileSource::temporary(const std::string& directory) {
    std::unique_ptr<FileSource> source(new FileSource());
    const Uninterrupted whole;
    std::string name = directory + "/wheelguard-XXXXXX";
    source->file_.reset(::mkostemp(name.data(), O_CLOEXEC));
    if (!source->file_.is_open()) throw cannot_write("a temporary file in " + directory);
    ::unlink(name.c_str());
    return source;
}

void FileSource::append(std::string_view bytes) {
    if (!file_.write(bytes)) throw cannot_write("a temporary file");
    size_ += bytes.size();
}

std::string FileSource::read_inside(uint64_t offset, uint64_t length) {
    constexpr uint64_t head_size = 8 << 10;
    if (offset + length > head_size) return read_from_disk(offset, length);
    if (offset + length > head_.size()) head_ = read_from_disk(0, std::min(size_, head_size));
    return head_.substr(offset, length);
}

std::string FileSource::read_from_disk(uint64_t offset, uint64_t length) const {
    std::string bytes(length, '\0');
    for (size_t done = 0; done < length;) {
        const ssize_t count = ::pread(file_.get(), &bytes[done], length - done, static_cast<off_t>(offset + done));
        if (count == 0) throw bad_input("the file is cut short");
        if (count < 0 && errno != EINTR) throw bad_input("cannot read it: " + system_error());
        if (count > 0) done += static_cast<size_t>(count);
    }
    return bytes;
}

}  // namespace wg
