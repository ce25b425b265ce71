EXTRA_DIST += \
	tests/report/__init__.py \
	tests/report/browser.py \
	tests/report/heaps.c
