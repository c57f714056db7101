import "swagger-ui-dist/swagger-ui.css";
import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";

// Without `validatorUrl: null`, Swagger UI would ask a public service for a badge.
SwaggerUI({ url: "openapi.json", dom_id: "#docs", validatorUrl: null, tryItOutEnabled: true });
