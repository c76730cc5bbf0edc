#include "installers/lock_file.hpp"

namespace wg {
namespace {

enum class LockFormat { pylock, uv, poetry, pdm };

LockFormat format_of(const LockFile& file) {
    const Value& document = file.document;
    if (!document["lock-version"].is_null()) return LockFormat::pylock;
    if (!document["metadata"]["lock_version"].is_null()) return LockFormat::pdm;
    if (!document["metadata"].is_null()) return LockFormat::poetry;
    if (document["version"].is(Value::Kind::number)) return LockFormat::uv;
    throw bad_input("it is not a pylock.toml, a uv.lock, a poetry.lock or a pdm.lock, or it is cut short")
        .at(file.name);
}

}  // namespace

void add_parts(PartList& parts, Part::Kind kind, const Value& names) {
    for (const Value& name : names.items()) add_once(parts, Part{kind, normalize_name(name.text())});
    for (const Value::Member& member : names.members()) add_once(parts, Part{kind, normalize_name(member.first)});
}

bool is_lock_name(std::string_view path) {
    const std::string name = lower(after_last(path, '/'));
    return name.ends_with(".lock") || (contains(name, "pylock") && name.ends_with(".toml"));
}

Offer LockFile::offer() const {
    const LockFormat format = format_of(*this);
    if (format == LockFormat::uv) return uv_offer(*this);
    Offer offer;
    add_parts(offer.defaults, Part::Kind::group, document["default-groups"]);
    add_parts(offer.defaults, Part::Kind::group, document["metadata"]["groups"]);
    for (const Value& entry : document["package"].items())
        add_parts(offer.defaults, Part::Kind::group, entry["groups"]);
    if (format != LockFormat::pylock)
        std::erase(offer.defaults, Part{Part::Kind::group, format == LockFormat::pdm ? "default" : "main"});
    offer.parts = offer.defaults;
    add_parts(offer.parts, Part::Kind::group, document["dependency-groups"]);
    add_parts(offer.parts, Part::Kind::extra,
              format == LockFormat::pdm ? document["metadata"]["groups"] : document["extras"]);
    if (format == LockFormat::pdm) std::erase(offer.parts, Part{Part::Kind::extra, "default"});
    return offer;
}

std::vector<PartList> LockFile::conflicts() const {
    std::vector<PartList> sets;
    if (format_of(*this) != LockFormat::uv) return sets;
    for (const Value& set : document["conflicts"].items()) {
        PartList& parts = sets.emplace_back();
        for (const Value& item : set.items()) {
            if (const auto part = at_place(name, [&] { return Part::named_in(item); })) parts.push_back(*part);
        }
    }
    return sets;
}

Lock LockFile::read(const MarkerEnvironment& environment, const PartList& selected) const {
    constexpr std::array readers = {read_pylock, read_uv_lock, read_poetry_lock, read_pdm_lock};
    return readers.at(static_cast<size_t>(format_of(*this)))({*this, environment, selected});
}

}  // namespace wg
