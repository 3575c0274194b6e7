//! A planner's spreadsheet in, and a plan with the same names out.
//!
//! The mills can make 90 more than the shops need. Each shop has one cheapest mill, and that mill has
//! enough for it, so the optimum is 1200 × 0.5 + 300 × 1.25 + 1010 × 2 = 2995.

use crate::Folder;

const CLEAN: &str = "mill,Ashby,Brill,Cowes,supply\nNorth,0.5,4,2,2300\nSouth,3,1.25,6,300\ndemand,1200,300,1010,\n";

const PLAN: &str = "from,to,quantity,unit_cost,cost\nNorth,Ashby,1200,0.5,600\nNorth,Cowes,1010,2,2020\n\
                    South,Brill,300,1.25,375\nNorth,(unused),90,0,0\n";

#[test]
fn every_layout_gives_the_same_plan() {
    for text in [
        CLEAN,
        ",Ashby,Brill,Cowes,\nNorth,0.5,4,2,2300\nSouth,3,1.25,6,300\n,1200,300,1010",
        "\u{feff}Fracht;;;;\r\n;;;;\r\nWerk;Ashby;Brill;Cowes;Angebot\r\nNorth;0,5;4;2;2.300\r\n\
         South;3;1,25;6;300\r\nBedarf;1.200;300;1.010;2.600\r\n",
        "mill,Ashby,Brill,Cowes,Supply (t)\nNorth,0.5,4,2,\"2,300\"\nSouth,3,1.25,6,300\n\
         Total demand,\"1,200\",300,\"1,010\",\nTotal,1203.5,305.25,1018,2600\n",
        ",mill,Ashby,Brill,Cowes,supply,note\n0,North,0.5,4,2,2300,old\n1,South,3,1.25,6,300,new\n2,demand,1200,300,1010,,\n",
        "mill,capacity,Ashby,Brill,Cowes\ndemand,,1200,300,1010\nNorth,2300,0.5,4,2\nSouth,300,3,1.25,6\n",
    ] {
        let folder = Folder::new().with("t.csv", text);
        assert_eq!(folder.value("solve --table t.csv --partial --output plan.csv"), 2995.0, "{text}");
        assert_eq!(folder.read("plan.csv"), PLAN, "{text}");
    }
}

#[test]
fn the_report_lists_routes_and_unmet_demand_by_name() {
    let folder = Folder::new().with("t.csv", CLEAN.replace("2300", "2200"));
    let report = folder.run("solve --table t.csv --partial -o plan.csv").stdout;
    let lines: Vec<Vec<_>> = report.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(lines.contains(&vec!["South", "Brill", "300", "1.25", "375"]), "{report}");
    assert!(lines.contains(&vec!["(unmet)", "Cowes", "10"]), "{report}");
    assert!(folder.read("plan.csv").ends_with("\n(unmet),Cowes,10,0,0\n"));
}

#[test]
fn errors_use_the_names() {
    for (from, to, options, kind, phrases) in [
        ("", "", "", "mass-mismatch", &["supplies total 2600", "demands 2510", "--partial"][..]),
        ("1.25", "", "--partial", "nan-cost", &["line 3 (\"South\"), column \"Brill\"", "blank"]),
        ("1.25", "nan", "--partial --forbid-blank", "nan-cost", &["\"South\"", "\"Brill\"", "NaN"]),
        ("1.25", "ask", "--partial", "bad-file", &["\"South\"", "\"Brill\"", "\"ask\" is not a number"]),
        (",300\n", ",-300\n", "--partial", "negative-weight", &["line 3", "supply of \"South\""]),
        (",300\n", ",\n", "--partial --forbid-blank", "non-finite-weight", &["\"South\"", "\"supply\""]),
        (",300,", ",,", "--partial", "non-finite-weight", &["line 4", "\"Brill\""]),
        ("4,2,", "4,,", "--partial --forbid-blank", "infeasible", &["\"Cowes\""]),
        ("demand,1200,300,1010,\n", "", "--partial", "bad-file", &["line 3", "last row of demands"]),
    ] {
        let folder = Folder::new().with("t.csv", CLEAN.replacen(from, to, 1));
        folder.assert_rejects(&format!("solve --table t.csv {options}"), kind, phrases);
    }
}

#[test]
fn a_blank_may_forbid_a_route() {
    // Brill must then be served from North, and South's 300 go to Ashby but for the 90 to spare.
    let folder = Folder::new().with("t.csv", CLEAN.replace("1.25", ""));
    assert_eq!(
        folder.value("solve --table t.csv --partial --forbid-blank"),
        1200.0 + 2020.0 + 210.0 * 3.0 + 990.0 * 0.5
    );
}

#[test]
fn names_stay_text_in_every_output() {
    let table = CLEAN.replace("North", "=1+1").replace("South", "\"<b>&\"\"\u{1b}[0m\"").replace("Ashby", "\"@a,b\"");
    let folder = Folder::new().with("t.csv", table);
    let run = folder.run("solve --table t.csv --partial -o plan.csv -o all.json --plot plan.svg");
    assert!(run.status == 0 && !run.stdout.contains('\u{1b}'), "{run:?}");
    assert!(folder.read("plan.csv").contains("\n'=1+1,\"'@a,b\",1200,"));
    assert!(folder.read("all.json").contains(r#""sources":["=1+1","<b>&\"\u001b[0m"]"#));
    let picture = folder.read("plan.svg");
    assert!(picture.contains("&lt;b&gt;&amp;&quot;") && !picture.contains("<b>") && !picture.contains('\u{1b}'));
}
