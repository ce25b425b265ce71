AC_INIT([pinspect], [1.0.0])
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
INSPECTOR_LIBS="$INSPECTOR_LIBS -lm"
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

AC_CONFIG_FILES([Makefile target-runtime/tenure.pc])
AC_OUTPUT
