"""The options that `regulons` and `modules` share."""

from tlcscore.cli import options
from tlcscore.set_settings import SetSettings


def regulons(required: bool) -> options.Decorator:
    """The candidate targets of each TF."""
    return options.together(
        options.file(
            "--regulons",
            "Candidate targets of each TF: a table of pairs, GMT, or FIMO's output.",
            required,
        ),
        options.file("--motifs", "A table of the TFs of each motif, or of each set's name."),
    )


testing = options.together(
    options.option(
        "--min-size",
        type=int,
        metavar="N",
        default=SetSettings.min_size,
        help="Test only sets with at least N genes in the matrix.",
    ),
    options.output,
    options.rows,
    options.scoring,
    options.running,
)
