//! Where images and files come from once the spec's `assets` have had their say.

use super::fields::Fields;

/// An image's name, or the start of one, behind the cluster's registry or pull-through proxy.
pub fn image(spec: &Fields, image: &str) -> String {
    if let Some(proxy) = spec.text("assets.containerProxy") {
        let path = match image.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || path.contains('/') => path,
            _ => image,
        };
        return format!("{}/{path}", proxy.trim_end_matches('/'));
    }
    match spec.text("assets.containerRegistry") {
        Some(registry) if !image.strip_prefix(registry).is_some_and(|rest| rest.starts_with('/')) => {
            format!("{registry}/{}", image.trim_start_matches("registry.k8s.io/").replace('/', "-"))
        }
        _ => image.to_owned(),
    }
}

/// A file's URL in the cluster's file repository, if it has one on another host.
pub fn file(spec: &Fields, url: &str) -> Option<String> {
    let repository = spec.text("assets.fileRepository")?;
    let (host, path) = host_and_path(url)?;
    // Commas separate mirrors.
    (host != host_and_path(repository)?.0).then(|| join(repository, path).replace(',', "%2C"))
}

pub fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (_, rest) = url.split_once("://")?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

pub fn join(base: &str, path: &str) -> String {
    format!("{}/{path}", base.trim_end_matches('/'))
}

/// A Kubernetes component's image at its origin.
pub fn kubernetes_image(spec: &Fields, component: &str) -> String {
    format!("registry.k8s.io/{component}:v{}", spec.text("kubernetesVersion").unwrap_or_default())
}
