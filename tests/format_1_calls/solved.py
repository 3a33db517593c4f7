# %%
# A made-up solution.
xs = [1, 2, 3]
stack = [10, 20, 30]


def clean(v):
    v.pop()
    return len(v)
