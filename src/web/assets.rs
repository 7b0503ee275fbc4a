//! The page's files, built into the program.

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's route, type and contents.
pub const ASSETS: [(&str, &str, &str); 11] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/app.js", SCRIPT, include_str!("assets/app.js")),
    ("/board.js", SCRIPT, include_str!("assets/board.js")),
    ("/chart.js", SCRIPT, include_str!("assets/chart.js")),
    ("/openings.js", SCRIPT, include_str!("assets/openings.js")),
    ("/page.js", SCRIPT, include_str!("assets/page.js")),
    ("/pickers.js", SCRIPT, include_str!("assets/pickers.js")),
    ("/play.js", SCRIPT, include_str!("assets/play.js")),
    ("/runs.js", SCRIPT, include_str!("assets/runs.js")),
];
