"""A recorded survey, put through an estimator again."""
