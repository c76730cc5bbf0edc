#pragma once

#include <memory>

#include "base/text.hpp"
#include "base/value.hpp"
#include "binary/byte_source.hpp"
#include "os/interruption.hpp"

namespace wg {

/// An open file, closed on destruction.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(); }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] bool is_open() const { return number_ >= 0; }
    void reset(int number);
    void close() { reset(-1); }
    /// False, with errno set, if not all was written.
    [[nodiscard]] bool write(std::string_view bytes) const;

private:
    int number_;
};

/// What errno says.
std::string system_error();
/// With what errno says.
Error cannot_write(const std::string& path);

/// Reads to the end, whatever size the file claims. Throws bad input, naming the file.
std::string read_file(const std::string& path);
/// As `read_file`, decoded to UTF-8 whichever way an editor saved it.
std::string read_text_file(const std::string& path);
/// The same, parsed. Errors name the file.
Value read_toml_file(const std::string& path);
/// Nothing if the file cannot be read. It does not count as an input.
std::optional<std::string> try_read_file(const std::string& path);

/// Whether `read_file` or a `FileSource` has read this file, under any name.
bool was_read(const std::string& path);
/// For an input that a library reads, or with `false` for a file that was read and may go all the same.
void count_as_read(const std::string& path, bool is_read = true);

/// False, with errno set, if it fails. `std::filesystem::copy_file` takes the size before it opens the file, and so
/// cuts one that is replaced just then.
bool copy_whole_file(const std::string& from, const std::string& to);
void make_directories(const std::string& path);
void remove_tree(const std::string& path);

bool exists(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_directory(const std::string& path);
bool is_executable(const std::string& path);
/// Throws if permission is denied. A path that is missing passes.
void demand_readable(const std::string& path);
/// Whether the file exists and belongs to this user or to root. Root may use anyone's, as a container's mounts need.
bool is_own_or_roots(const std::string& path);
uint64_t file_size(const std::string& path);
/// Changes whenever the file is replaced or written; empty if there is no such file.
std::string file_stamp(const std::string& path);
/// Changes also where the old time is put back, as `cp -p` does.
std::string content_stamp(const std::string& path);
/// Without `.` and `..`, but with its links.
std::string absolute_path(const std::string& path);
/// With its links resolved, or as given if it does not exist.
std::string real_path(const std::string& path);
/// The target of a link, or nothing.
std::string read_link(const std::string& path);
/// Sorted names, or none if the directory cannot be read.
Strings list_directory(const std::string& path);
/// Whether all who can reach `path` share one kernel, so that locks and shared memory work.
bool is_on_local_filesystem(const std::string& path);

/// A private directory that is removed with all its files, unless it is kept.
class TemporaryDirectory {
public:
    explicit TemporaryDirectory(const std::string& parent);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    [[nodiscard]] const std::string& path() const { return path_; }
    /// Returns the file's path.
    std::string write(const std::string& name, std::string_view content) const;  // NOLINT(modernize-use-nodiscard)
    void keep() { unfinished_.reset(); }

private:
    std::string path_;
    std::optional<Unfinished> unfinished_;
};

class FileSource : public ByteSource {
public:
    explicit FileSource(const std::string& path);
    /// An empty file that has no name, and so cannot outlive the process.
    static std::unique_ptr<FileSource> temporary(const std::string& directory);

    [[nodiscard]] uint64_t size() const override { return size_; }
    void append(std::string_view bytes);

private:
    FileSource() = default;
    std::string read_inside(uint64_t offset, uint64_t length) override;
    [[nodiscard]] std::string read_from_disk(uint64_t offset, uint64_t length) const;

    Descriptor file_;
    uint64_t size_ = 0;
    /// Headers are read often, and in small pieces.
    std::string head_;
};

}  // namespace wg
