# ---
# jupyter:
#   check_built: aec7443e1ecba76b33245a8505a2e564
#   jupytext:
#     notebook_metadata_filter: check_built
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#       jupytext_version: 1.19.8
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# ### Exercise 1

# %% [markdown]
# ### Exercise 2

# %%
stack = ...

def clean(v):
    return ...

xs = ...

# %%
from checker import check

check(1)

# %%
from checker import check

check(2)
