package storage

func resourceBucket() *schema.Resource {
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"name": {Type: schema.TypeString, Required: true},
			"tags": {Type: schema.TypeMap, Optional: true},
		},
	}
}
