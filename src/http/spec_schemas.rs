//! Mends the schemas that utoipa derives, where validators and client generators would trip.

use serde_json::{Value, json};

/// A struct with a flattened field comes as `allOf`. If one part refuses unknown fields, nothing matches
/// that, so the parts are merged. A body that may be left out comes as "or null", which it may not be.
pub(super) fn mend(node: &mut Value, document: &Value) {
    match node {
        Value::Array(items) => items.iter_mut().for_each(|item| mend(item, document)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| mend(field, document));
            if let Some(body) = fields
                .get_mut("requestBody")
                .and_then(|body| body.pointer_mut("/content/application~1json/schema"))
                && let Some([schema, _null]) = body["oneOf"].as_array().map(Vec::as_slice)
            {
                *body = schema.clone();
            }
            if let Some(Value::Array(parts)) = fields.remove("allOf") {
                *node = parts
                    .into_iter()
                    .map(|part| resolved(part, document))
                    .fold(node.take(), merged);
            }
        }
        _ => {}
    }
}

fn resolved(schema: Value, document: &Value) -> Value {
    let Some(mut target) = schema["$ref"]
        .as_str()
        .and_then(|path| document.pointer(&path[1..]))
        .cloned()
    else {
        return schema;
    };
    mend(&mut target, document);
    target
}

fn merged(mut whole: Value, part: Value) -> Value {
    for (one, other) in [(&whole, &part), (&part, &whole)] {
        if let Some(variants) = one["oneOf"].as_array() {
            return json!({"oneOf": variants.iter().map(|variant| merged(variant.clone(), other.clone())).collect::<Value>()});
        }
    }
    whole["type"] = "object".into();
    for (name, property) in part["properties"].as_object().into_iter().flatten() {
        whole["properties"][name] = property.clone();
    }
    whole["required"] = [&whole, &part]
        .iter()
        .filter_map(|side| side["required"].as_array())
        .flatten()
        .cloned()
        .collect();
    whole
}
