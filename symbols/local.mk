noinst_LIBRARIES += symbols/libsymbols.a
symbols_libsymbols_a_SOURCES = \
	symbols/errors.h \
	symbols/arch/arch.c symbols/arch/arch.h symbols/arch/arm64.c symbols/arch/x86_64.c \
	symbols/code/accessors.c symbols/code/accessors.h \
	symbols/code/clues.c symbols/code/clues.h \
	symbols/code/image.c symbols/code/image.h \
	symbols/code/instruction.c symbols/code/instruction.h \
	symbols/code/references.c symbols/code/references.h \
	symbols/debug_file.c \
	symbols/die.c symbols/die.h \
	symbols/elf_symbols.c \
	symbols/file.c symbols/file.h \
	symbols/index.c symbols/index.h \
	symbols/lines.c \
	symbols/load.c \
	symbols/member.h \
	symbols/module.h \
	symbols/symbols.c symbols/symbols.h \
	symbols/types.c \
	symbols/unwind.c symbols/unwind.h
