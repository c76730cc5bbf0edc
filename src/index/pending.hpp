#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace wg {

/// An answer on its way. A failure is kept until someone needs the answer, so that a wrong guess does no harm.
class Pending {
public:
    [[nodiscard]] bool ready() const { return ready_; }
    [[nodiscard]] const std::optional<Error>& error() const { return error_; }

    /// Runs `work` now if the answer is in, or else when it comes.
    void then(std::function<void()> work) {
        if (ready_) {
            work();
        } else {
            waiting_.push_back(std::move(work));
        }
    }

    void settle(std::optional<Error> error = std::nullopt) {
        error_ = std::move(error);
        ready_ = true;
        for (const auto& work : std::exchange(waiting_, {})) work();
    }

    /// Settles with the outcome of `work`.
    template <class Work>
    void settle_after(Work work) {
        std::optional<Error> error;
        try {
            work();
        } catch (const Error& thrown) {
            error = thrown;
        }
        settle(std::move(error));
    }

    void throw_if_failed() const {
        if (error_) throw Error(*error_);
    }

private:
    bool ready_ = false;
    std::optional<Error> error_;
    std::vector<std::function<void()>> waiting_;
};

}  // namespace wg
