//! CSV and JSON.

use super::{check_file, read};

#[track_caller]
fn check(text: &str, columns: &[&str], expected: Result<&[&[&str]], &str>) {
    check_file(if text.starts_with(['[', '{']) { "rows.json" } else { "rows.csv" }, text, columns, expected);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "name,dueDate\n\"Ash, Elm\",1\nZoë,2",
        "name,dueDate\r\"Ash, Elm\",1\rZoë,2\r",
        "dueDate, name\n\"1\", \"Ash, Elm\" \n \"2\",\t\"Zoë\"",
        "sep=;\r\nOrders, March\r\n\r\nNote;NAME;Due date;\r\n;Ash, Elm;1;\r\n;;;\r\nx; Zoë ;2;\r\n",
        "Name\t\t\nName\tdue_date\nAsh, Elm\t1\nName\tdue_date\nZoë\t2\n",
        r#"[{"name":"Ash, Elm","dueDate":1},{"Name":"Zoë","due date":"2","x":[]}]"#,
        "{\"name\":\"Ash, Elm\",\"dueDate\":1}\r\n\r\n{\"name\":\"Zoë\",\"dueDate\":2}\r\n",
    ] {
        check(text, &["name", "dueDate"], Ok(&[&["Ash, Elm", "1"], &["Zoë", "2"]]));
    }
    check("Name\nAsh, Elm\n", &["name"], Ok(&[&["Ash, Elm"]]));
    check("Name\nAsh\n\"\n", &["name"], Ok(&[&["Ash"]]));
    check("Name;\nAsh;\n", &["name"], Ok(&[&["Ash"]]));
    check(r#"[{"n":12345678901234567890123},{"n":1.50}]"#, &["n"], Ok(&[&["12345678901234567890123"], &["1.50"]]));
}

#[test]
fn quotes_inside_a_value_stay() {
    let text = "a,b\n1, \"Big\" Joe\n2,\"x, \"\"y\"\"\r\nz\"\n3, 5\" nail\n4, \"open\n";
    check(text, &["b"], Ok(&[&["\"Big\" Joe"], &["x, \"y\"\r\nz"], &["5\" nail"], &["\"open"]]));
}

#[test]
fn a_row_that_names_the_parameter_is_not_the_header() {
    for text in [
        ",customer,kind\n0,Ash,Supplier\n1,Birch,Customer\n",
        ",customer,kind\n0,Ash,Customer\n1,Birch,Customer\n",
        ",customer,kind\na,Ash,Customer\nb,Birch,Customer\n",
        "customer,kind,\nAsh,Supplier,x\nBirch,Customer,y\n",
        ";customer\n0;Ash\n1;Birch\n",
        "Customer,Acme,\nCustomer,Kind,Note\nAsh,a,b\nBirch,c,d\n",
        ",,Customer\nKind,Customer,Note\na,Ash,b\nc,Birch,d\n",
    ] {
        check(text, &["customer"], Ok(&[&["Ash"], &["Birch"]]));
    }
    check(",role\n0,Admin\n1,Role\n", &["role"], Ok(&[&["Admin"], &["Role"]]));
}

#[test]
fn every_column_is_kept() {
    let table = read("rows.csv", ",Customer, Order no,,,\n0,Ash,17,late,,\n1,Birch\n", &["customer"]).unwrap();
    assert_eq!(table.header(), ["", "Customer", "Order no", ""]);
    assert_eq!([table.cells(0), table.cells(1)], [["0", "Ash", "17", "late"], ["1", "Birch", "", ""]]);
    assert!(table.notes().is_empty());

    let text = r#"[{"z": null, "name": "Ash"}, {"Name": "Birch", "tags": [1.50, {"a b": "\" \\" }], "z": true}]"#;
    let table = read("rows.json", text, &["name"]).unwrap();
    assert_eq!(table.header(), ["z", "name", "tags"]);
    assert_eq!([table.cells(0), table.cells(1)], [["", "Ash", ""], ["true", "Birch", r#"[1.50,{"a b":"\" \\"}]"#]]);
}

#[test]
fn a_sum_row_is_left_out_with_a_note() {
    for text in [
        "name,n\nAsh,1\nElm,2\nTotal,3\n",
        "name,n\nAsh,1\nElm,2\n,3\n",
        ",name,n\n0,Ash,1\n1,Elm,2\n2,,3\n",
        "name;n;price\nAsh;1;1.200,50 €\nElm;2;-0,25 €\nSumme:;;1.200,25 €\n",
        "name,n,price\nAsh,1,$0.33\nElm,2,$0.33\nGRAND TOTAL,1.5,$0.67\n",
    ] {
        let table = read("rows.csv", text, &["name"]).unwrap();
        assert_eq!(table.len(), 2, "{text}");
        assert_eq!(table.notes(), ["The table's line 4 only sums the rows above it, and was left out."]);
    }
}

#[test]
fn a_row_that_happens_to_be_a_sum_stays() {
    for text in [
        "n\n1\n2\n3\n",
        "name,n\nAsh,1\nElm,2\nOak,3\n",
        "name,n\nA1,1\nA2,2\nA3,3\n",
        "note,n\nx,1\n,2\n,3\n",
        "name,n,city\nAsh,1,Oslo\nElm,2,Rome\nTotal,3,Paris\n",
        "scope,n\nAll,1\nSome,2\nAll,3\n",
    ] {
        let table = read("rows.csv", text, &["n"]).unwrap();
        assert_eq!((table.len(), table.notes().len()), (3, 0), "{text}");
    }
    let table = read("rows.csv", "name,n\nAsh,1\nElm,2\nTotal,7\n", &["n"]).unwrap();
    assert_eq!(table.len(), 3);
    assert!(table.notes()[0].contains("line 4 says \"Total\", but its numbers are not the sums"));
}

#[test]
fn a_doubt_is_named_with_its_line() {
    check("a,b\n1,2\n1,5,2\n", &["a"], Err("line 3 has more cells"));
    check("a,b\r\n1,\"2\r\n2\"\r\n\r\n1,5,\"2\r\n\"", &["a"], Err("line 5 has more cells"));
    check("a,b\n1,\"2\n3,4\n", &["a"], Err("line 2 opens a quote"));
    check("a,\"b\n1,2\n", &["a"], Err("line 1 opens a quote"));
    check("a,b\n1,2\nTotal\n", &["a"], Err("line 3 has fewer cells"));
    check("a,b\n1,2\n,x\n", &["a"], Err("line 3 has no value for any parameter"));
    check("a,A\n1,2\n", &["a"], Err("a more than once"));
    check("a;c\n1;2\n", &["a", "b"], Err("the column b"));
    check("", &["a"], Err("it has no rows"));
    check(r#"[{"a":1},{"b":2}]"#, &["a"], Err("row 2 lacks the parameter a"));
    check(r#"[{"a":1},2]"#, &["a"], Err("row 2 is not an object"));
    check(r#"[{"a":[1]}]"#, &["a"], Err("row 1 has a a that is not a text"));
    check_file("rows.csv", b"a\nZo\xeb\n", &["a"], Err("Save it as UTF-8"));
    check_file("rows.xls", b"\xd0\xcf", &["a"], Err("Save it as .xlsx"));
}

#[test]
fn a_table_over_a_limit_is_refused_where_it_passes_the_limit() {
    assert_eq!(read("rows.csv", format!("a\n{}", "x\n".repeat(100_000)), &["a"]).unwrap().len(), 100_000);
    // The fault at the end of each is never reached.
    check(&format!("a,b\n{}\"", "x,y\n".repeat(100_002)), &["a"], Err("more than 100000 rows"));
    check(&format!("[{}1]", r#"{"a":1},"#.repeat(100_001)), &["a"], Err("more than 100000 rows"));
    check(&format!("a,b\nx{}\"", ",".repeat(20_000)), &["a"], Err("line 2 has more than 16384 columns"));
    check(&format!("a{}\n{}\"", ",b".repeat(9_999), "x,y\n".repeat(502)), &["a"], Err("more than 5000000 cells"));
    let sparse = String::from_iter((0..3_000).map(|row| format!("{{\"a\":1,\"key {row}\":1}}\n")));
    check(&sparse, &["a"], Err("more than 5000000 cells"));
}
