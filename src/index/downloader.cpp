#include "index/downloader.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "index/file_check.hpp"
#include "index/remote_file.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/terminal.hpp"

namespace wg {
namespace {

/// More would only share the same line, and each holds a file open.
constexpr size_t most_downloads = 16;

/// A file on its way into a folder. Until it is checked it has a hidden name, under which a later run finds it.
class PartFile {
public:
    PartFile(const Link& link, const std::string& folder)
        : link_(link), path_(folder + "/" + link.filename), part_(fmt::format("{}/.{}.part", folder, link.filename)) {
        if (!take_part()) {
            // Another run is fetching the same file.
            part_ += fmt::format(".{}.{}", node_name(), ::getpid());
            is_private_ = true;
            take_part();
        }
        FileSource earlier(part_);
        check_.read(earlier);
        size_ = earlier.size();
    }
    PartFile(const PartFile&) = delete;
    PartFile& operator=(const PartFile&) = delete;
    ~PartFile() {
        if (!part_.empty() && (size_ == 0 || is_private_)) ::unlink(part_.c_str());
    }

    [[nodiscard]] uint64_t size() const { return size_; }

    void append(std::string_view bytes) {
        if (!file_.write(bytes)) throw cannot_write(path_);
        check_.update(bytes);
        size_ += bytes.size();
    }

    /// Throws, and the part is dropped, if it is not the right file.
    DownloadedFile finish() {
        const uint64_t size = std::exchange(size_, 0);
        // NFS tells of a full quota only when a descriptor is closed. The lock stays with the other.
        if (::close(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) != 0) throw cannot_write(path_);
        FileSource written(part_);
        std::string sha256 = check_.finish(written);
        if (::rename(part_.c_str(), path_.c_str()) != 0) throw cannot_write(path_);
        part_.clear();
        return {path_, std::move(sha256), size};
    }

private:
    /// False if another process holds it, or has just given it its name. Some file systems have no locks.
    bool take_part() {
        file_.reset(::open(part_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666));
        if (!file_.is_open() && !is_private_ && exists(part_)) return false;
        if (!file_.is_open()) throw cannot_write(path_);
        if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
        struct stat held{};
        struct stat named{};
        return ::fstat(file_.get(), &held) == 0 && ::stat(part_.c_str(), &named) == 0 && held.st_ino == named.st_ino;
    }

    const Link& link_;
    std::string path_;
    std::string part_;
    Descriptor file_;
    FileCheck check_{link_};
    uint64_t size_ = 0;
    bool is_private_ = false;
};

class Downloader {
public:
    Downloader(HttpClient& http, std::string folder) : http_(http), folder_(std::move(folder)) {}
    Downloader(const Downloader&) = delete;
    Downloader& operator=(const Downloader&) = delete;
    ~Downloader() { http_.cancel(this); }

    void add(const Link& link) {
        if (link.filename.empty() || link.filename.starts_with('.') || contains(link.filename, "/"))
            throw environment_error(quote(link.filename) + " is not the name of a file").at(link.url);
        const auto [slot, is_new] = jobs_.try_emplace(link.filename);
        if (!is_new) return;
        Job& job = slot->second;
        job.link = link;
        job.expected = link.size;
        if (is_local(job) && link.hash().empty()) job.link.sha256 = hash_local(link);
        if (!keep_present(job)) queue_.push_back(&job);
    }

    void run() {
        for (const Job* job : queue_) total_ += job->expected;
        if (queue_.empty()) return;
        progress_.emplace(fmt::format("downloading {} file{}", queue_.size(), queue_.size() == 1 ? "" : "s"));
        // The largest decides when all is done.
        std::ranges::stable_sort(queue_, std::greater(), &Job::expected);
        while (!queue_.empty() || running_ > 0) {
            if (queue_.empty() || running_ == most_downloads) {
                http_.wait_until([&] { return !answered_.empty(); });
                finish(*take_first(answered_));
            } else {
                start(*take_first(queue_));
            }
        }
        progress_.reset();
        for (const auto& [name, job] : jobs_) {
            if (job.error) throw Error(*job.error);
        }
    }

    [[nodiscard]] const DownloadedFile& file(const Link& link) const { return jobs_.at(link.filename).file; }

private:
    struct Job {
        Link link;
        std::unique_ptr<PartFile> part;
        uint64_t expected = 0;
        HttpResponse response;
        std::optional<Error> error;
        int restarts = 0;
        bool resumed = false;
        DownloadedFile file;
    };

    static Job* take_first(std::deque<Job*>& jobs) {
        Job* first = jobs.front();
        jobs.pop_front();
        return first;
    }

    static bool is_local(const Job& job) { return url_scheme(job.link.url) == "file"; }

    static std::unique_ptr<FileSource> open_local(const Link& link) {
        const std::string path = file_url_path(link.url);
        return at_place(path, [&] { return std::make_unique<FileSource>(path); });
    }

    static std::string hash_local(const Link& link) { return checked_sha256(link, *open_local(link)); }

    /// Without a hash, nothing shows that a file of the same name is the same file.
    bool keep_present(Job& job) const try {
        const std::string path = folder_ + "/" + job.link.filename;
        if (job.link.hash().empty() || !exists(path)) return false;
        FileSource file(path);
        job.file = {path, checked_sha256(job.link, file), file.size(), true};
        return true;
    } catch (const Error&) {
        return false;
    }

    void take(Job& job, std::string_view piece, uint64_t size) {
        job.part->append(piece);
        if (size != 0) total_ += size - std::exchange(job.expected, size);
        done_ += piece.size();
        if (progress_) progress_->update(done_, std::max(total_, done_));
    }

    void start(Job& job) {
        job.part = std::make_unique<PartFile>(job.link, folder_);
        job.resumed = job.part->size() > 0;
        done_ += job.part->size();
        ++running_;
        const auto answer = [this, &job](HttpResponse response) {
            job.response = std::move(response);
            answered_.push_back(&job);
        };
        if (is_local(job)) {
            const auto source = open_local(job.link);
            constexpr uint64_t piece = 1 << 20;
            for (uint64_t at = job.part->size(); at < source->size(); at += piece)
                take(job, source->read(at, std::min(piece, source->size() - at)), source->size());
            return answer({.status = 200});
        }
        return http_.start({.url = job.link.url,
                            .sink = [this, &job](std::string_view piece, uint64_t size) { take(job, piece, size); },
                            .resume_at = job.part->size(),
                            .owner = this},
                           answer);
    }

    void finish(Job& job) {
        --running_;
        const std::unique_ptr<PartFile> part = std::move(job.part);
        const uint64_t size = part->size();
        // A server turns down the range of a part that is complete, or that is another file's, or any range.
        if (!job.response.is(200) && (size == 0 || !rejects_ranges(job.response))) {
            job.error = job.response.error(job.link.url);
            return;
        }
        try {
            job.file = part->finish();
        } catch (const Error& error) {
            // It may have been cut with no sign, or begun as another file. A bad file is not fetched a third time.
            const bool again = job.restarts++ == 0 && (job.resumed || (!is_local(job) && http_.options().retries > 0));
            done_ -= size;
            if (again) queue_.push_back(&job);
            if (!again) job.error = error;
        }
    }

    HttpClient& http_;
    std::string folder_;
    /// By file name.
    std::map<std::string, Job> jobs_;
    std::deque<Job*> queue_;
    std::deque<Job*> answered_;
    size_t running_ = 0;
    uint64_t done_ = 0;
    uint64_t total_ = 0;
    std::optional<Progress> progress_;
};

}  // namespace

std::vector<DownloadedFile> download_files(HttpClient& http, const std::vector<Link>& links,
                                           const std::string& folder) {
    make_directories(folder);
    Downloader downloader(http, folder);
    for (const Link& link : links) downloader.add(link);
    downloader.run();
    std::vector<DownloadedFile> files;
    files.reserve(links.size());
    for (const Link& link : links) files.push_back(downloader.file(link));
    return files;
}

}  // namespace wg
