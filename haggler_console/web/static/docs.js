// Shows the OpenAPI description. Swagger UI would otherwise ask a validator on another host.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null, tryItOutEnabled: true });
