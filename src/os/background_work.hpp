#pragma once

#include <atomic>
#include <functional>
#include <future>

namespace wg {

/// Work on another thread, which calls `wake` from there at its end. Where no thread can be had, the work is deferred
/// to `finish`. Destroying this waits for the thread.
template <class Result>
class BackgroundWork {
public:
    BackgroundWork(std::function<Result()> work, std::function<void()> wake)
        : task_(std::move(work)), wake_(std::move(wake)) {
        // Only `this` is captured: by the time it defers, libstdc++ has moved from the captures.
        thread_ = std::async(std::launch::async | std::launch::deferred, [this] {
            task_();
            has_ended_ = true;
            wake_();
        });
    }

    /// Whether `finish` would wait for the thread.
    [[nodiscard]] bool is_running() const {
        return !has_ended_ && thread_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
    }

    /// Throws what the work threw.
    Result finish() {
        thread_.get();
        return task_.get_future().get();
    }

private:
    std::packaged_task<Result()> task_;
    std::function<void()> wake_;
    std::atomic<bool> has_ended_ = false;
    /// Last, so that the rest outlives the thread.
    std::future<void> thread_;
};

}  // namespace wg
