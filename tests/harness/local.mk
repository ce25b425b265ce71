EXTRA_DIST += \
	tests/harness/__init__.py \
	tests/harness/build.py \
	tests/harness/command.py \
	tests/harness/fixture.py \
	tests/harness/runner.py \
	tests/harness/stripped.py

.PHONY: clean-fixture-cache
mostlyclean-local: clean-fixture-cache
clean-fixture-cache:
	rm -rf tests/fixture-cache
