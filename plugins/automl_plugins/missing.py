"""What each kind of input does with missing cells, in words that follow "Missing values were"."""

IMPUTED = (
    "replaced by the training mean, with an indicator where several were missing, or by no level "
    "if categorical"
)
BINNED = "made a level of their own"
ZERO = "counted as zero"
