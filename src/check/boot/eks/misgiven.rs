//! Join settings that are given something of the wrong kind: another attribute of the cluster, or another encoding.

use super::user_data::UserData;
use crate::check::Obstacle;
use crate::source::Span;
use crate::terraform::Symbol;
use crate::userdata::{self, Text};

const CERTIFICATE: &str = "certificate_authority";
/// How a certificate starts, and how its base64 does.
const PEM: &str = "-----BEGIN";
const ENCODED_PEM: &str = "LS0tLS1CRUdJT";
const PASS_AS_IT_IS: &str = "give it the cluster's `certificate_authority[0].data` as it is";

impl UserData<'_> {
    pub fn misgiven(&self, name: Option<Text>, certificate: Option<Text>) -> Option<Obstacle> {
        let of_name = name.and_then(|name| self.wrong_name(&name));
        of_name.or_else(|| self.wrong_certificate(&certificate?))
    }

    fn wrong_name(&self, name: &Text) -> Option<Obstacle> {
        let attribute = self.attribute_of_cluster(name);
        if !name.starts_with("arn:") && !matches!(attribute.as_deref(), Some("arn" | "endpoint")) {
            return None;
        }
        let reason = format!("{} is not the cluster's name, for which a node signs its token", self.boot.spell(name));
        let obstacle = Obstacle::bad_config(reason, "take the name from the cluster's `name`");
        Some(obstacle.at(self.boot.line_of_text(name)))
    }

    fn wrong_certificate(&self, given: &Text) -> Option<Obstacle> {
        let place = self.boot.line_of_text(given);
        let refused = |reason: &str| Some(Obstacle::bad_config(reason, PASS_AS_IT_IS).at(place.clone()));
        if let Some(attribute) = self.attribute_of_cluster(given)
            && attribute != CERTIFICATE
        {
            return refused(&format!("the cluster's `{attribute}` is given as its certificate"));
        }
        if given.starts_with(PEM) {
            return refused("the cluster's certificate is decoded, and a node takes it in base64");
        }
        // What Terraform makes of a value that it has yet to learn is not followed, and may be encoded again.
        if let Some(Symbol::Unknown(unknown)) = self.symbol_for(given)
            && is_decoded_nearby(unknown.span())
            && unknown.to_string().contains(CERTIFICATE)
        {
            let reason = "the cluster's certificate seems to go through `base64decode`, and a node takes it in base64";
            return Some(Obstacle::unknown(reason, PASS_AS_IT_IS).at(place));
        }
        let decoded = String::from_utf8(userdata::base64(given)?).ok()?;
        if decoded.starts_with(ENCODED_PEM) || self.attribute_of_cluster(&decoded).as_deref() == Some(CERTIFICATE) {
            return refused("the cluster's certificate is base64 already, and is encoded a second time");
        }
        None
    }

    /// The symbol that the whole of `text` stands for.
    fn symbol_for(&self, text: &str) -> Option<Symbol> {
        let script = self.boot.restore(text, self.value.span()).script();
        let [only] = script.placeholders() else { return None };
        (only.word == script.text()).then(|| only.symbol.clone())
    }

    fn attribute_of_cluster(&self, text: &str) -> Option<String> {
        match self.symbol_for(text)? {
            Symbol::Reference(to) if to.address.kind() == "aws_eks_cluster" => Some(to.attribute().to_owned()),
            _ => None,
        }
    }
}

/// An unknown has the place of the value that it comes from, and not that of the call.
fn is_decoded_nearby(place: &Span) -> bool {
    let source = place.source();
    source.text()[source.line(place.line())].contains("base64decode")
}
