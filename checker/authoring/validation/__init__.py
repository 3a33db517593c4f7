"""`check validate`: tries a course through the path that grades it. Each check is a function of one Trial."""
