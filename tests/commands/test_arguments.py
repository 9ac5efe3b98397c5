from analysis.cli import build_parser


def test_labels_may_start_with_a_dash():
    args = build_parser().parse_args(["compare", "fits", "--groups", "-dox", "-/-", "--out", "changes"])
    assert (args.groups, args.out) == (["-dox", "-/-"], "changes")
