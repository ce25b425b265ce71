# What the budgets measure, and what a failing check may print.
TESTS += tests/budgets/test_budgets.py
EXTRA_DIST += tests/budgets/test_budgets.py tests/budgets/Budgets.cs
