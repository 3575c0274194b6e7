//! Text tables as programs and people save them. Each gives the clean file's result, or names its fault.

use crate::Folder;

/// Each spells the points (1.5, -2), (0.25, 4) and (3, 0.5), whose mean squared length is 10.520833….
const CLOUDS: [(&str, &str); 26] = [
    ("clean", "1.5,-2\n0.25,4\n3,0.5\n"),
    ("header", "x,y\n1.5,-2\n0.25,4\n3,0.5"),
    ("savetxt", "1.500000000000000000e+00 -2.000000000000000000e+00\n2.5e-01 4.0e+00\n3.0e+00 5.0e-01\n"),
    ("savetxt with comments", "# made today\n# x y\n1.5 -2\n0.25 4\n3 0.5\n# the end\n"),
    (
        "MATLAB -ascii",
        "   1.5000000e+00  -2.0000000e+00\n   2.5000000e-01   4.0000000e+00\n   3.0000000e+00   5.0000000e-01\n",
    ),
    ("MATLAB -tabs", "   1.5e+00\t  -2.0e+00\t\n   2.5e-01\t   4.0e+00\t\n   3.0e+00\t   5.0e-01\t\n"),
    ("pandas", ",x,y\n0,1.5,-2.0\n1,0.25,4.0\n2,3.0,0.5\n"),
    ("pandas without names", ",0,1\n7,1.5,-2.0\n3,0.25,4.0\n5,3.0,0.5\n"),
    ("pandas, saved twice", ",Unnamed: 0,x,y\n0,0,1.5,-2.0\n1,1,0.25,4.0\n2,2,3.0,0.5\n"),
    ("pandas, named index", "id,x,y\n10,1.5,-2.0\n11,0.25,4.0\n12,3.0,0.5\n"),
    ("R write.csv", "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",0.25,4\n\"3\",3,0.5\n"),
    ("R write.csv2", "\"\";\"V1\";\"V2\"\n\"1\";1,5;-2\n\"2\";0,25;4\n\"3\";3;0,5\n"),
    ("R write.table", "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 0.25 4\n\"3\" 3 0.5\n"),
    ("Excel", "\u{feff}x,y\r\n1.5,-2\r\n0.25,4\r\n3,0.5\r\n,\r\n"),
    ("old Mac", "1.5,-2\r0.25,4\r3,0.5\r"),
    ("tabs", "site name\tx\ty\nA 1\t1.5\t-2\nB 2\t0.25\t4\nC 3\t3\t0.5\n"),
    ("decimal commas", "1,5;-2\n0,25;4\n3;0,5\n"),
    ("quoted decimal commas", "\"1,5\",-2\n\"0,25\",4\n3,\"0,5\"\n"),
    ("sep line", "sep=;\nx;y\n1.5;−2\n0.25;4\n3;0.5\n"),
    ("title", "Sites, 2024,\n,\nx,y\n1.5,-2\n,\n0.25,4\n3,0.5\n\nSource: a survey\n"),
    ("title, no header", "Our sites\n1.5,-2\n0.25,4\n3,0.5\n"),
    ("units", "x,y\n(km),(km)\n1.5,-2\n0.25,4\n3,0.5\n"),
    (
        "labels",
        "site,x,y,remark\n\"Ost, \"\"alt\"\"\",1.5,-2,\"two\nlines\"\n5\" pipe,0.25,4,\nC, 3, 0.5,ok\nTotal,4.75,2.5,\n",
    ),
    ("dashes for units", "x,y\n-,-\n1.5,-2\n0.25,4\n3,0.5\n"),
    ("labels, no header", "A,1.5,-2\nB,0.25,4\nC,3,0.5\n"),
    ("not at A1", ",,,\n,x,y,\n,1.5,-2,\n,0.25,4,\n,3,0.5,\n"),
];

#[test]
fn every_spelling_of_a_cloud_gives_one_value() {
    for (name, text) in CLOUDS {
        let folder = Folder::new().with("x.csv", text).with("y.csv", "0,0\n");
        let run = folder.run("solve --x x.csv --y y.csv --rational");
        assert!(run.stdout.contains(" 505/48\n") && run.stderr.is_empty(), "{name}: {run:#?}");
    }
}

#[test]
fn totals_beside_a_matrix_and_a_title_above_weights_are_skipped() {
    let costs = "from,u,v,Total\nA,1,4,5\nB,2,1,3\nTotal,3,5,8\n";
    let folder = Folder::new().with("c.csv", costs).with("a.csv", "Stock\n\"\"\nshare\n0.75\n0.25\n");
    let run = folder.run("solve --cost c.csv --a a.csv --rational");
    assert!(run.stdout.contains(" 7/4\n") && run.stdout.contains("column of totals"), "{run:#?}");
}

#[test]
fn the_report_says_what_was_read_and_skipped() {
    let folder = Folder::new().with("x.csv", "Depots;;\n;;\nsite;x;y\nA;1,5;2\n;;\nB;3;4\n").with("y.csv", "0 0\n");
    let read = "x.csv: 2 rows × 2 columns (x, y); header on line 3; skipped 1 line above the table; \
                skipped 2 empty rows; decimal commas; names in column \"site\"\n";
    let report = folder.run("solve --x x.csv --y y.csv").stdout;
    assert!(report.contains(read), "{report}");
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    for (text, kind, phrases) in [
        ("x,y\n1,2\n3,\n", "nan-cost", &["line 3, column \"y\"", "blank"][..]),
        ("x,y\n1,2\nNA,4\n", "nan-cost", &["line 3, column \"x\"", "NA"]),
        ("x,y\n1,2\n3,inf\n", "nan-cost", &["line 3", "not finite"]),
        ("about 1,2\n3,4\n5,6\n", "bad-file", &["line 1, column 1", "\"about 1\" is not a number"]),
        ("about 1.5\n3\n", "bad-file", &["line 1", "is not a number"]),
        ("x,y\nfoo,bar\n3,4\n", "bad-file", &["line 2", "\"foo\""]),
        ("x,y\n1,2 kg\n3,4 kg\n", "bad-file", &["line 2", "\"2 kg\""]),
        ("x,y,z\n1,2,one\n3,4,two\n5,6,7\n", "bad-file", &["line 2", "\"one\""]),
        ("x,y\n1,2\n3,1e999\n", "bad-file", &["line 3", "range"]),
        ("x,y\n1,2\n\n3,4,5\n6,7\n", "shape-mismatch", &["line 4", "3 cells"]),
        ("x,y\n1,2\n3,4\n5\n", "shape-mismatch", &["line 4", "1 cell"]),
        ("x,y\n1,2\n\"3,4\n", "bad-file", &["line 3", "quote"]),
        ("x;y\n1,5;2,5\n3.5;4,5\n", "bad-file", &["line 3", "decimal point"]),
        ("x;y\n1.234;2\n", "bad-file", &["line 2", "1.234 or 1234", "--decimal"]),
        ("x\ty\n1,234\t2\n", "bad-file", &["line 2", "1.234 or 1234", "--decimal"]),
        ("length\n1,5\n2,25\n", "bad-file", &["line 2", "one number or two"]),
        ("0,1\n1.5,2.0\n3.0,4.0\n", "bad-file", &["line 1", "pandas", "--header"]),
        ("x,y\n", "empty", &["no rows"]),
        ("", "empty", &["no rows"]),
    ] {
        let folder = Folder::new().with("x.csv", text).with("y.csv", "0,0\n");
        folder.assert_rejects("solve --x x.csv --y y.csv", kind, &[&["x.csv"], phrases].concat());
    }
    let latin = Folder::new().with("c.csv", b"1,2\n3,4\nK\xf6ln\n");
    latin.assert_rejects("solve --cost c.csv", "bad-file", &["c.csv, line 3", "UTF-8"]);
}

#[test]
fn options_settle_what_is_ambiguous() {
    for (text, option, value) in [
        ("c\n1,5\n2,25\n", "--decimal comma", 1.875),
        ("c\n1,5\n2,25\n", "--separator comma", 3.5),
        ("a;b\n1.250;2\n", "--decimal comma", 626.0),
        ("a;b\n1.250;2\n", "--decimal point", 1.625),
        ("0,1\n1.5,2.0\n3.0,4.0\n", "--header yes", 2.5),
        ("a,b,c\n1,2,7\n", "--columns C,1", 4.0),
    ] {
        let found = Folder::new().with("c.csv", text).value(&format!("solve --cost c.csv {option}"));
        assert_eq!(found, value, "{text:?} {option}");
    }
}

#[test]
fn weights_come_as_a_row_or_a_column() {
    for text in [
        "0.5\n0.25\n0.25\n",
        "0.5,0.25,0.25\n",
        "0.5 0.25 0.25",
        "weight\n0.5\n0.25\n0.25\n",
        "Weights 2024\n\n0.5\n0.25\n0.25\n",
        "mass,0.5,0.25,0.25\n",
        "0,5;0,25;0,25\n",
        "weight\n0,5\n0,25\n0,25\n",
        "0,5\n0,25\n0,25\n",
        ",0\n0,0.5\n1,0.25\n2,0.25\n",
        "0,0.5\n1,0.25\n2,0.25\n",
        "0\n0.5\n0.25\n0.25\n",
        "\"x\"\n\"1\" 0.5\n\"2\" 0.25\n\"3\" 0.25\n",
        "site,weight\nc,0.25\nA,0.5\nB,0.25\n",
        "B,C,A\n0.25,0.25,0.5\n",
    ] {
        let folder = Folder::new().with("c.csv", ",to\nA,1\nB,2\nC,8\n").with("a.csv", text);
        let run = folder.run("solve --cost c.csv --a a.csv --rational");
        assert!(run.stdout.contains(" 3/1\n"), "{text:?}: {run:#?}");
    }
}

#[test]
fn faulty_weights_are_refused() {
    for (text, kind, phrase) in [
        ("0.5\n0.5\n", "shape-mismatch", "2 weights for 3 sources"),
        ("0.5,0.5\n0.5,0.5\n", "shape-mismatch", "one row or one column"),
        ("w\n1\n\"\"\n0\n", "non-finite-weight", "line 3"),
        ("1\n1\n-1\n", "negative-weight", "line 3: the weight of \"C\" is negative"),
        ("A,0.5\nB,0.25\nD,0.25\n", "shape-mismatch", "no weight for \"C\""),
    ] {
        let folder = Folder::new().with("c.csv", ",to\nA,1\nB,2\nC,8\n").with("a.csv", text);
        folder.assert_rejects("solve --cost c.csv --a a.csv", kind, &["a.csv", phrase]);
    }
}

#[test]
fn columns_are_matched_by_name_and_may_hold_the_weights() {
    let folder = Folder::new().with("x.csv", "lat,lon,mass\n1,10,2\n").with("y.csv", "Mass,LON,LAT\n2,10,4\n");
    assert_eq!(folder.value("solve --x x.csv --y y.csv --weight-column mass"), 18.0);
    assert_eq!(folder.value("solve --x x.csv --y y.csv --columns lat,lon"), 9.0);
    let run = folder.run("solve --x x.csv --y y.csv --rational");
    assert!(run.stdout.contains(" 9/1\n") && run.stderr.contains("\"mass\" is read as a coordinate"), "{run:?}");
}

#[test]
fn a_blank_cost_is_an_error_or_forbidden_and_never_zero() {
    for text in [",3\n5,\n", "NA,3\n5,NA\n", "-,3\n5,-\n", ",A,B\nP,,3\nQ,5,\n", "P,,3\nQ,5,\n"] {
        let folder = Folder::new().with("c.csv", text);
        folder.assert_rejects("solve --cost c.csv", "nan-cost", &["c.csv, line", "--forbid-blank"]);
        assert_eq!(folder.value("solve --cost c.csv --forbid-blank"), 4.0, "{text:?}");
    }
    let dashes = Folder::new().with("c.csv", "-,-,3\n6,-,-\n-,9,12\n");
    assert_eq!(dashes.value("solve --cost c.csv --forbid-blank"), 6.0);
    // A band: the last columns are blank in all of the first rows.
    let row = |i: usize| (0..100).map(|j| if j == i { "2" } else { "" }).collect::<Vec<_>>().join(",") + "\n";
    let band = Folder::new().with("c.csv", (0..100).map(row).collect::<String>());
    assert_eq!(band.value("solve --cost c.csv --forbid-blank"), 2.0);
    // Marks in a column are no labels.
    for text in ["x,3\nx,4\n", "3,x\n4,x\n", "A,B\n3,x\n4,x\n"] {
        Folder::new().with("c.csv", text).assert_rejects("solve --cost c.csv", "bad-file", &["\"x\" is not a number"]);
    }
}
