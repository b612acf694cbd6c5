"""The estimators, which turn a survey into a rate for each cell of a grid."""
