RELEASE_TESTS = \
	tests/release/test_install.py \
	tests/release/test_scripts.py \
	tests/release/test_static.py
TESTS += $(RELEASE_TESTS)
EXTRA_DIST += $(RELEASE_TESTS) tests/release/test_deb.py
check_SCRIPTS = pinspect-static

STRESS_TARGETS += stress-install
.PHONY: stress-install
stress-install: all
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/release/test_install.py

# These download whole Debian trees and need root, so `make check` leaves them out.
.PHONY: check-deb check-debian-releases
check-deb:
	$(srcdir)/scripts/deb
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/release/test_deb.py
check-debian-releases: dist-gzip
	$(srcdir)/scripts/on-debian $(distdir).tar.gz bullseye trixie
