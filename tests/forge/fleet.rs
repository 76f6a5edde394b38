//! Many agents on one fleet.

use serde_json::json;

use crate::support::{Site, World, everywhere};

#[test]
fn agents_on_a_profile_share_its_login_but_not_their_tabs() {
    let (world, site) = (World::new(), Site::new());
    let (first, second) = (world.agent(&[]), world.agent(&[]));
    site.sign_in(&first, "default", "ada");
    let mut expected = everywhere("ada");
    expected["session"] = "".into();
    assert_eq!(site.who_is(&second, "default"), expected);
    second.open(&site.url("/titled?second"));
    assert!(!first.call("browser_tabs", json!({ "action": "list" })).text.contains("second"));
    assert_eq!(world.hosts().len(), 1);
}
