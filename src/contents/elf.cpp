#include "contents/elf.hpp"

#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

/// No table of a real library is near these.
constexpr uint64_t largest_symbols = uint64_t{128} << 20;
constexpr uint64_t largest_linkage = 64 << 10;

struct DynamicSymbol {
    uint64_t name = 0;
    bool global = false;
    bool defined = false;
};

size_t symbol_size(const ElfFile& elf) {
    return elf.is_wide() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

DynamicSymbol parse_symbol(const ElfFile& elf, std::string_view record) {
    ElfFields in = elf.fields(record);
    DynamicSymbol symbol{in.number(4)};
    symbol.global = ELF64_ST_BIND(in.skip(elf.is_wide() ? 0 : 8).number(1)) == STB_GLOBAL;
    symbol.defined = in.skip(1).number(2) != SHN_UNDEF;
    return symbol;
}

/// Finds a symbol as glibc's loader does (elf/dl-lookup.c), which spares reading torch's megabytes of names.
class GnuHashTable {
public:
    GnuHashTable(ByteSource& file, ElfFile& elf, const ElfSection& section)
        : file_(file),
          elf_(elf),
          symbols_(elf.strings_of(section)),
          table_(elf.content(section, largest_symbols)),
          bucket_count_(word(0)),
          first_symbol_(word(1)),
          buckets_(4 + word(2) * (elf.is_wide() ? 2 : 1)) {}

    bool defines(const std::string& name) {
        uint32_t hash = 5381;
        for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
        uint64_t index = bucket_count_ == 0 ? 0 : word(buckets_ + hash % bucket_count_);
        // The lowest bit of a stored hash ends its chain.
        for (uint64_t stored = 0; index != 0 && index >= first_symbol_ && stored % 2 == 0; ++index) {
            stored = word(buckets_ + bucket_count_ + index - first_symbol_);
            if (stored / 2 != hash / 2) continue;
            const size_t size = symbol_size(elf_);
            const DynamicSymbol symbol = parse_symbol(elf_, file_.read(symbols_.offset + index * size, size));
            if (symbol.defined && elf_.text(elf_.strings_of(symbols_), symbol.name) == name) return true;
        }
        return false;
    }

private:
    [[nodiscard]] uint64_t word(uint64_t index) const { return elf_.fields(table_).skip(4 * index).number(4); }

    ByteSource& file_;
    ElfFile& elf_;
    const ElfSection& symbols_;
    std::string table_;
    uint64_t bucket_count_;
    uint64_t first_symbol_;
    /// Where they start, in words, behind the header and the Bloom filter.
    uint64_t buckets_;
};

void read_dynamic(ElfFile& elf, const ElfSection& section, ElfFacts& facts) {
    const std::string table = elf.content(section, largest_linkage);
    const ElfSection& strings = elf.strings_of(section);
    ElfFields in = elf.fields(table);
    for (size_t left = table.size() / (elf.is_wide() ? 16 : 8); left > 0; --left) {
        const uint64_t tag = in.word();
        const uint64_t value = in.word();
        if (tag == DT_NULL) return;
        if (tag == DT_NEEDED) facts.needed.push_back(elf.text(strings, value));
        if (tag == DT_SONAME) facts.soname = elf.text(strings, value);
        if (tag == DT_RPATH) facts.rpath = elf.text(strings, value);
        if (tag == DT_RUNPATH) facts.runpath = elf.text(strings, value);
    }
}

/// Both tables of versions are chains of records, each with the distance to the next.
void read_versions(ElfFile& elf, const ElfSection& section, ElfFacts& facts) {
    const std::string table = elf.content(section, largest_linkage);
    const ElfSection& strings = elf.strings_of(section);
    const auto field = [&](uint64_t at) { return elf.fields(table).skip(at).number(4); };
    size_t left = table.size() / sizeof(Elf64_Verdaux);  // A broken file can make the chains cross.
    const auto follow = [&](uint64_t at, size_t next_field, const auto& visit) {
        for (uint64_t step = 1; step != 0 && left > 0; at += step) {
            --left;
            visit(at);
            step = field(at + next_field);
        }
    };
    if (section.type == SHT_GNU_verdef) {
        follow(0, offsetof(Elf64_Verdef, vd_next), [&](uint64_t at) {
            facts.defined_versions.push_back(elf.text(strings, field(at + field(at + offsetof(Elf64_Verdef, vd_aux)))));
        });
        return;
    }
    follow(0, offsetof(Elf64_Verneed, vn_next), [&](uint64_t library) {
        follow(library + field(library + offsetof(Elf64_Verneed, vn_aux)), offsetof(Elf64_Vernaux, vna_next),
               [&](uint64_t at) {
                   add_once(facts.needed_versions, elf.text(strings, field(at + offsetof(Elf64_Vernaux, vna_name))));
               });
    });
}

ElfFacts read_linkage(ElfFile& elf) {
    ElfFacts facts;
    facts.machine = elf.machine();
    for (const ElfSection& section : elf.sections()) {
        if (section.type == SHT_DYNAMIC) read_dynamic(elf, section, facts);
        if (section.type == SHT_GNU_verneed || section.type == SHT_GNU_verdef) read_versions(elf, section, facts);
    }
    return facts;
}

/// By how `std::string` is spelled in its symbols. The two spellings can mix, so the commoner counts.
std::string cxx_abi_of(ByteSource& file, const ElfSection& names) {
    constexpr uint64_t enough = 4 << 20;
    const std::string sample = file.read(names.offset, std::min(names.size, enough));
    int64_t balance = 0;
    for (size_t at = 0; at < sample.size();) {
        const std::string_view name(&sample[at]);
        at += name.size() + 1;
        if (contains(name, "__cxx11") || contains(name, "B5cxx11")) {
            ++balance;
        } else if (name.starts_with("_ZNSs") || name.starts_with("_ZNKSs") ||
                   (name.starts_with("_Z") && contains(name, "RKSs"))) {
            --balance;
        }
    }
    if (balance == 0) return {};
    return balance > 0 ? "cxx11" : "pre-cxx11";
}

void read_toolchain(ByteSource& file, ElfFile& elf, ElfFacts& facts) {
    for (const ElfSection& section : elf.sections()) {
        if (section.type == SHT_DYNSYM) facts.cxx_abi = cxx_abi_of(file, elf.strings_of(section));
        if (section.name != ".comment") continue;
        const std::string comment = file.read(section.offset, std::min<uint64_t>(section.size, 4096));
        for (const std::string_view line : words(comment, std::string_view("\0", 1))) {
            if (line.starts_with("GCC") || contains(line, "clang version")) add_once(facts.compilers, line);
        }
    }
}

bool holds_only_code(const ElfSection& section) {
    return is_one_of(section.name, {".nv_fatbin", "__nv_relfatbin", ".hip_fatbin"});
}

bool may_hold_code(const ElfSection& section) {
    return holds_only_code(section) ||
           (section.type == SHT_PROGBITS && (section.flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
            !section.name.starts_with(".eh_frame"));
}

void add_container(const Container& container, GpuCode& code) {
    code.add(container.targets);
    code.unread += container.unread;
    code.ptx_isa = std::max(code.ptx_isa, container.ptx_isa);
    code.toolkit = std::max(code.toolkit, container.toolkit);
}

GpuCode code_in(const ElfSection& section, const Sightings& sightings) {
    GpuCode code;
    bool any = false;
    for (const Container& container : sightings.containers) {
        if (!section.holds(container.start)) continue;
        if (container.sound && section.holds(container.end - 1)) {
            add_container(container, code);
            any = true;
        } else if (holds_only_code(section)) {
            throw bad_input(fmt::format("its fatbin is malformed at byte {}", container.start));
        }
    }
    if (!any && section.size > 0 && holds_only_code(section)) ++code.unread;
    return code;
}

/// Code from before device linking is a second copy of the kernels. Only its PTX is news: the driver links that
/// again for a GPU that the linked code lacks (nvcc's manual, "JIT Linking Support").
GpuCode with_relocatable(const GpuCode& linked, const GpuCode& relocatable) {
    if (linked.containers == 0) {
        GpuCode all = linked;
        all.add(relocatable);
        return all;
    }
    GpuCode code{
        .unread = linked.unread, .ptx_isa = std::max(linked.ptx_isa, relocatable.ptx_isa), .toolkit = linked.toolkit};
    for (const auto& [mix, count] : linked.mixes) {
        Strings targets = mix;
        for (const auto& [arch, having] : relocatable.ptx) {
            if (2 * having > relocatable.containers) add_once(targets, replace_all(arch, "sm_", "compute_"));
        }
        code.add(std::move(targets), count);
    }
    return code;
}

void settle_code(ElfFile& elf, const Sightings& sightings, ElfFacts& facts) {
    GpuCode linked;
    GpuCode relocatable;
    for (const ElfSection& section : elf.sections()) {
        if (!may_hold_code(section)) continue;
        (section.name == "__nv_relfatbin" ? relocatable : linked).add(code_in(section, sightings));
        for (const auto& [offset, name] : sightings.library_names) {
            if (section.holds(offset) && find_gpu_library(name)) add_once(facts.named, name);
        }
    }
    facts.code = with_relocatable(linked, relocatable);
}

ElfFacts sample_of(const ElfFile& elf, const Sightings& sightings) {
    ElfFacts facts;
    facts.machine = elf.machine();
    for (const Container& container : sightings.containers) {
        if (container.sound) add_container(container, facts.code);
    }
    for (const auto& [offset, name] : sightings.library_names) {
        if (find_gpu_library(name)) add_once(facts.named, name);
    }
    return facts;
}

/// Where the tables lie is known only at the end, so these are the places where linkers and patchelf put them.
void keep_likely_tables(Inflated& file, const ElfFile& elf) {
    constexpr uint64_t head = 16 << 20;
    constexpr uint64_t tail = 16 << 20;
    constexpr uint64_t margin = 64 << 10;
    file.keep(0, head);
    if (file.size() <= head) return;
    const uint64_t tail_start = std::max(head - margin, file.size() - tail);
    file.keep(tail_start, tail + margin);
    const ElfRange table = elf.section_table();
    file.keep(table.offset - std::min(table.offset, margin), margin + table.size + margin);
    for (const ElfRange& segment : elf.segments()) {
        if (segment.type == PT_DYNAMIC) file.keep(segment.offset, largest_linkage);
        // .comment follows what is loaded.
        if (segment.type == PT_LOAD) file.keep(segment.offset + segment.size, margin);
    }
}

}  // namespace

ElfFacts read_elf(ByteSource& file, ElfDepth depth) {
    ElfFile elf(file);
    ElfFacts facts = read_linkage(elf);
    if (depth == ElfDepth::linkage) return facts;
    read_toolchain(file, elf, facts);
    Sightings sightings;
    for (const ElfSection& section : elf.sections()) {
        if (may_hold_code(section))
            search_for_code(file, section.offset, section.offset + section.size, SearchExtent::all, sightings);
    }
    settle_code(elf, sightings, facts);
    return facts;
}

StreamedElf stream_elf(Inflated& file, SearchExtent extent) {
    ElfFile elf(file);
    keep_likely_tables(file, elf);
    Sightings sightings;
    if (!search_for_code(file, 0, file.size(), extent, sightings)) return {sample_of(elf, sightings), false};
    file.finish();
    ElfFacts facts = read_linkage(elf);
    read_toolchain(file, elf, facts);
    settle_code(elf, sightings, facts);
    return {std::move(facts), true};
}

void each_dynamic_name(ByteSource& file, const std::function<void(const DynamicName&)>& visit) {
    constexpr size_t longest_name = 16 << 10;
    ElfFile elf(file);
    const size_t size = symbol_size(elf);
    const auto table = std::ranges::find(elf.sections(), uint64_t{SHT_DYNSYM}, &ElfSection::type);
    if (table == elf.sections().end()) return;
    const std::string symbols = elf.content(*table, largest_symbols);
    const std::string names = elf.content(elf.strings_of(*table), largest_symbols);
    for (size_t at = size; at + size <= symbols.size(); at += size) {
        const DynamicSymbol symbol = parse_symbol(elf, std::string_view(symbols).substr(at));
        if ((!symbol.defined && !symbol.global) || symbol.name >= names.size()) continue;
        const std::string_view name = std::string_view(names).substr(symbol.name, longest_name);
        visit({name.substr(0, name.find('\0')), symbol.defined});
    }
}

Strings read_imports(ByteSource& file) {
    Strings symbols;
    each_dynamic_name(file, [&](const DynamicName& symbol) {
        if (!symbol.is_defined) symbols.emplace_back(symbol.name);
    });
    std::ranges::sort(symbols);
    return symbols;
}

void remove_exported(ByteSource& file, Strings& symbols) {
    if (symbols.empty()) return;
    ElfFile elf(file);
    const auto hashes = std::ranges::find(elf.sections(), uint64_t{SHT_GNU_HASH}, &ElfSection::type);
    std::vector<bool> found(symbols.size());
    if (hashes != elf.sections().end()) {
        GnuHashTable table(file, elf, *hashes);
        for (size_t i = 0; i < symbols.size(); ++i) found[i] = table.defines(symbols[i]);
    } else {
        each_dynamic_name(file, [&](const DynamicName& symbol) {
            const auto at = std::ranges::lower_bound(symbols, symbol.name, std::less());
            if (symbol.is_defined && at != symbols.end() && *at == symbol.name)
                found[static_cast<size_t>(at - symbols.begin())] = true;
        });
    }
    Strings rest;
    for (size_t i = 0; i < symbols.size(); ++i) {
        if (!found[i]) rest.push_back(std::move(symbols[i]));
    }
    symbols = std::move(rest);
}

}  // namespace wg
