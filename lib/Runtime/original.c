/*===- original.c - Finding a descriptor that the loader copied -----------===*
 *
 * A program may get its own copy of the data that it uses from a shared
 * library, by a copy relocation. The copy of a descriptor describes the model
 * as well as the original does, but the code is not at its offset from there.
 *
 * dlsym would find the original, but it takes a lock and may allocate, and a
 * program might have to link one more library for it. So this file reads the
 * loader's tables.
 *
 *===----------------------------------------------------------------------===*/

#include "internal.h"

#if defined(__linux__) && defined(__LP64__) && __STDC_HOSTED__ &&              \
    !defined(__ANDROID__)
#include <link.h>
#include <sys/auxv.h>

/** A model's symbol is its name and then this. */
static const char suffix[] = "_descriptor";

/** 0 if there is no such entry. */
static uintptr_t read_dynamic(const Elf64_Dyn *entry, int64_t tag) {
  while (entry->d_tag != DT_NULL && entry->d_tag != tag)
    ++entry;
  return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

static const void *find_table(const struct link_map *library, int64_t tag) {
  uintptr_t address = read_dynamic(library->l_ld, tag);
  /* glibc adds the library's base to these entries, and musl does not. */
  if (address && address < library->l_addr)
    address += library->l_addr;
  return (const void *)address;
}

static uint32_t add_to_hash(uint32_t hash, const char *text) {
  while (*text)
    hash = hash * 33 + (unsigned char)*text++;
  return hash;
}

/** What follows `prefix` in `text`; NULL if it does not begin so. */
static const char *skip_prefix(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++)
      return NULL;
  return text;
}

typedef struct symbol_range {
  uint32_t begin, end;
} symbol_range;

/** The range of symbols to search for the descriptor of the model `name`. */
static symbol_range find_candidates(const struct link_map *library,
                                    const char *name) {
  const uint32_t *table = find_table(library, DT_GNU_HASH);
  if (!table) {
    /* The older kind of table tells how many symbols there are. */
    table = find_table(library, DT_HASH);
    return (symbol_range){0, table ? table[1] : 0};
  }
  uint32_t bucket_count = table[0], first_hashed = table[1];
  const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
  const uint32_t *chain = buckets + bucket_count;
  uint32_t hash = add_to_hash(add_to_hash(5381, name), suffix);
  uint32_t begin = bucket_count ? buckets[hash % bucket_count] : 0;
  if (!begin)
    return (symbol_range){0, 0};
  /* The lowest bit marks a bucket's last symbol. */
  uint32_t last = begin;
  while (!(chain[last - first_hashed] & 1))
    ++last;
  return (symbol_range){begin, last + 1};
}

static const lanewise_model *find_descriptor(const struct link_map *library,
                                             const char *name) {
  const Elf64_Sym *symbols = find_table(library, DT_SYMTAB);
  const char *strings = find_table(library, DT_STRTAB);
  symbol_range range = find_candidates(library, name);
  for (uint32_t i = range.begin; i < range.end; ++i) {
    const char *rest = skip_prefix(strings + symbols[i].st_name, name);
    rest = rest ? skip_prefix(rest, suffix) : NULL;
    if (rest && !*rest && symbols[i].st_shndx != SHN_UNDEF)
      return (const lanewise_model *)(library->l_addr + symbols[i].st_value);
  }
  return NULL;
}

/** The loader's state if `model` is a copy, and otherwise NULL. An original is
 *  read-only, while a copy lies in a writable segment of the program. */
static const struct r_debug *find_copier(const lanewise_model *model) {
  const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
  size_t count = getauxval(AT_PHNUM);
  uintptr_t base = 0, dynamic = 0;
  bool is_copy = false;
  /* PT_PHDR comes before every PT_LOAD. */
  for (size_t i = 0; i < count; ++i) {
    const Elf64_Phdr *segment = &segments[i];
    if (segment->p_type == PT_PHDR)
      base = (uintptr_t)segments - segment->p_vaddr;
    else if (segment->p_type == PT_DYNAMIC)
      dynamic = base + segment->p_vaddr;
    else if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
      is_copy |= (uintptr_t)model - base - segment->p_vaddr < segment->p_memsz;
  }
  if (!is_copy || !dynamic)
    return NULL;
  return (const struct r_debug *)read_dynamic((const Elf64_Dyn *)dynamic,
                                              DT_DEBUG);
}

const lanewise_model *lanewise_model_original(const lanewise_model *model) {
  const struct r_debug *loader = find_copier(model);
  if (!loader)
    return model;
  /* The program is first in the list, and then come the libraries that it
   * started with, in the order that the loader searched them. The original is
   * in one of those, so no dlclose can get in the way. */
  for (const struct link_map *library = loader->r_map->l_next; library;
       library = library->l_next) {
    const lanewise_model *original =
        find_descriptor(library, lanewise_model_name(model));
    if (original)
      return original;
  }
  return model;
}

#else
/* No other system's loader copies data. */
const lanewise_model *lanewise_model_original(const lanewise_model *model) {
  return model;
}
#endif
