#pragma once

#include "index/layout.hpp"
#include "installers/index_client.hpp"
#include "installers/manifest.hpp"
#include "machine/host.hpp"

namespace wg {

// `[tool.by-wheelguard]`, in which `init` notes its targets and what it added, so that it can do its work anew.

/// An extra or a group by which the project's users choose a build.
struct BuildPart {
    Part part;
    /// None if its tables do not tell.
    std::optional<Stack> stack;
};

struct RecordedTarget {
    Host host;
    /// The part that it asks for.
    std::optional<Part> part;
    std::optional<Stack> stack;
};

/// The first is the one whose build is taken unasked. Errors name `path` and the line.
std::vector<RecordedTarget> recorded_targets(const Value& pyproject, const std::string& path, const Facts& facts);
/// What the record keeps of a host.
Value short_profile(const Host& host);

/// The extras and groups by which the project's users choose a build, whoever wrote them. Here and in the next,
/// the manifest's channels must be marked.
std::vector<BuildPart> build_parts(const Manifest& manifest, const std::vector<RecordedTarget>& targets);
/// The build that the project's tables name for one install, if they name one.
std::optional<Stack> stack_named_for(const Manifest& manifest, const PartList& selected,
                                     const MarkerEnvironment& environment);

/// None if `Layout` finds that it is no channel. That may ask its server.
std::optional<Layout::Channel> channel_behind(IndexClient& client, NamedIndex index);
/// Says that of each index and page.
void mark_channels(IndexClient& client, IndexRules& rules);

/// `build_parts`, for a manifest whose channels are not marked yet.
std::vector<BuildPart> own_build_parts(IndexClient& client, Manifest manifest,
                                       const std::vector<RecordedTarget>& targets);

/// Poetry and PDM declare no conflicts, but parts that each name a build exclude each other all the same.
void add_rival_parts(IndexClient& client, Manifest& manifest);

/// An install asks for a build by taking a framework from a channel, or by pinning a companion to one.
/// `rules` are marked.
void ask_for_channels(const IndexRules& rules, const PackageFacts& facts, Request& request);

/// The GPU packages for which Poetry can make no lock, each with the sources and URLs that contradict each other.
using PoetryClashes = std::map<std::string, Strings>;
PoetryClashes poetry_clashes(const Manifest& manifest, const PackageFacts& facts);
/// There must be a clash.
std::string why_poetry_cannot_lock(const PoetryClashes& clashes);

}  // namespace wg
