// Contents as the cache keeps them.
#include "base/bytes.hpp"
#include "compat/contents.hpp"

namespace wg {
namespace {

void write_texts(ByteWriter& out, const Strings& texts) {
    out.count(texts.size());
    for (const std::string& text : texts) out.text(text);
}

Strings read_texts(ByteReader& in) {
    Strings texts;
    for (uint32_t left = in.u32(); left > 0; --left) texts.emplace_back(in.text());
    return texts;
}

void write_elf(ByteWriter& out, const ElfFacts& elf) {
    out.text(elf.soname)
        .text(elf.rpath)
        .text(elf.runpath)
        .text(elf.cxx_abi)
        .write(elf.machine)
        .write(elf.code.containers)
        .write(elf.code.unread);
    for (const Strings* texts : {&elf.needed, &elf.needed_versions, &elf.defined_versions, &elf.compilers})
        write_texts(out, *texts);
    for (const auto* counts : {&elf.code.sass, &elf.code.ptx, &elf.code.gfx}) {
        out.count(counts->size());
        for (const auto& [arch, count] : *counts) out.text(arch).write(count);
    }
}

ElfFacts read_elf_record(ByteReader& in) {
    ElfFacts elf;
    for (std::string* text : {&elf.soname, &elf.rpath, &elf.runpath, &elf.cxx_abi}) *text = in.text();
    elf.machine = in.u16();
    elf.code.containers = in.u32();
    elf.code.unread = in.u32();
    for (Strings* texts : {&elf.needed, &elf.needed_versions, &elf.defined_versions, &elf.compilers})
        *texts = read_texts(in);
    for (auto* counts : {&elf.code.sass, &elf.code.ptx, &elf.code.gfx}) {
        for (uint32_t left = in.u32(); left > 0; --left) {
            uint32_t& count = (*counts)[std::string(in.text())];
            count = in.u32();
        }
    }
    return elf;
}

}  // namespace

std::string Contents::save() const {
    ByteWriter out;
    out.text(metadata.save()).text(platform).text(sha256).write(size).write(deep).count(files.size());
    for (const auto& [path, text] : files) out.text(path).text(text);
    for (const Library& library : libraries) {
        out.text(library.path).write(library.size).write(library.elf.has_value());
        if (library.elf) write_elf(out, *library.elf);
    }
    return out.take();
}

Contents Contents::load(std::string_view bytes) {
    ByteReader in(bytes);
    Contents contents{Metadata::load(in.text()), std::string(in.text())};
    contents.sha256 = in.text();
    contents.size = in.u64();
    contents.deep = in.read<uint8_t>() != 0;
    for (uint32_t left = in.u32(); left > 0; --left) {
        std::string& text = contents.files[std::string(in.text())];
        text = in.text();
    }
    while (!in.rest().empty()) {
        Library& library = contents.libraries.emplace_back(Library{std::string(in.text()), in.u64(), {}});
        if (in.read<uint8_t>() != 0) library.elf = read_elf_record(in);
    }
    return contents;
}

}  // namespace wg
