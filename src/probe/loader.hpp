#pragma once

#include <deque>

#include "base/variables.hpp"
#include "identify/contents.hpp"

namespace wg {

/// Works out what glibc's dynamic loader would load into one process, as ld.so(8) describes it. It loads nothing.
class Loader {
public:
    struct Object {
        std::string path;
        /// What it was asked for as.
        std::string name;
        /// `LD_PRELOAD`, `RPATH`, `LD_LIBRARY_PATH`, `RUNPATH`, `ld.so.cache` or `system`; empty if named by its path.
        std::string found_by;
        const Object* parent = nullptr;
        ElfFacts elf;
    };

    struct Missing {
        std::string name;
        const Object* needed_by;
    };

    /// Starts with the program, and what LD_PRELOAD adds to it.
    Loader(const std::string& program, const Variables& variables);

    /// As `dlopen` would from `caller`, or from the program. Null if it is not found or cannot be read.
    const Object* open(const std::string& name, const Object* caller = nullptr);

    [[nodiscard]] const std::deque<Object>& objects() const { return objects_; }
    [[nodiscard]] const std::vector<Missing>& missing() const { return missing_; }
    /// Why each file that should have been a library is not, by its path.
    [[nodiscard]] const std::map<std::string, std::string>& broken() const { return broken_; }

private:
    const Object* find(const std::string& name, const Object* caller, const std::string& how = {});
    const Object* try_path(const std::string& path, const std::string& name, const Object* caller,
                           const std::string& how);
    void load_dependencies();
    [[nodiscard]] std::vector<std::pair<std::string, std::string>> search_path(const Object* caller) const;

    std::string library_path_;
    std::string cache_;
    std::deque<Object> objects_;
    size_t finished_ = 0;
    std::map<std::string, const Object*> by_name_;
    std::vector<Missing> missing_;
    std::map<std::string, std::string> broken_;
};

}  // namespace wg
