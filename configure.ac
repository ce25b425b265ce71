AC_INIT([pinspect], [2.0.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([Makefile.am])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host], [x86_64-*-linux* | aarch64-*-linux*], [],
        [AC_MSG_ERROR([pinspect and libtenure run on x86-64 and arm64 Linux only])])

AC_PROG_CC
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

PKG_CHECK_MODULES([INSPECTOR], [libelf libdw jansson libedit libzstd zlib sqlite3 >= 3.31])
AC_CHECK_LIB([unistring], [u16_mbtoucr], [INSPECTOR_LIBS="$INSPECTOR_LIBS -lunistring"],
             [AC_MSG_ERROR([libunistring is missing; on Debian, install libunistring-dev])])
# free() also takes what support/memory.c has put in a file.
INSPECTOR_LIBS="$INSPECTOR_LIBS -lm -Wl,--wrap=free"
AC_CHECK_HEADER([sys/sdt.h], [],
                [AC_MSG_ERROR([sys/sdt.h is missing; on Debian, install systemtap-sdt-dev])])

dnl Only `make check` needs these, so a machine without them can still build and install.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_CHECK_PROG([CLANG], [clang], [clang], [false])
AC_MSG_CHECKING([for libFuzzer and the sanitizers])
AS_IF([echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
       $CLANG -x c -fsanitize=address,undefined,fuzzer -o conftest - 2>&AS_MESSAGE_LOG_FD],
      [have_libfuzzer=yes], [have_libfuzzer=no])
AC_MSG_RESULT([$have_libfuzzer])
AM_CONDITIONAL([HAVE_LIBFUZZER], [test "$have_libfuzzer" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
dnl gcc before 11 takes a nested compound literal for a missing initializer.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 11 && !defined __clang__
#error
#endif
]])], [],
                  [WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl These turn off the passes that tests/tenure/test_shapes.py has seen hide a pointer from libtenure.
AC_SUBST([TENURE_GCC_FLAGS], ["-fno-ivopts -fno-tree-slsr -fno-tree-ter"])
AS_VAR_APPEND([TENURE_GCC_FLAGS], [" -fno-schedule-insns -fno-schedule-insns2 -DTENURE_GCC_FLAGS"])
AC_SUBST([TENURE_CLANG16_FLAGS], [-Wp,-DTENURE_CLANG16_FLAGS])
AC_SUBST([TENURE_CLANG16_LTO_FLAGS], [-Wl])
dnl One word each, because build systems drop a repeated -mllvm.
for option in -disable-lsr -disable-loop-idiom-all -fast-isel -instcombine-max-iterations=0; do
    AS_VAR_APPEND([TENURE_CLANG16_FLAGS], [,-mllvm,$option])
    AS_VAR_APPEND([TENURE_CLANG16_LTO_FLAGS], [,-plugin-opt=$option])
done
dnl For the programs in this tree that use libtenure.
AC_COMPUTE_INT([clang_release], [__clang_major__], [], [clang_release=none])
AS_CASE([$clang_release], [none], [TENURE_CPPFLAGS=$TENURE_GCC_FLAGS],
        [? | 1[[0-6]]], [TENURE_CPPFLAGS=$TENURE_CLANG16_FLAGS],
        [TENURE_CPPFLAGS=-DTENURE_CLANG_NO_OPTIMIZE])
AC_SUBST([TENURE_CPPFLAGS])

AC_CONFIG_FILES([Makefile target-runtime/tenure.pc target-runtime/tenure.specs
                 target-runtime/tenure-clang.pc target-runtime/tenure-clang16.pc])
AC_OUTPUT
